package main

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	maxFileBytes = 768 << 20
	// maxUncompressedStreamBytes is the size from which readAll buffers a stream of unknown size compressed.
	maxUncompressedStreamBytes = 16 << 20
)

func readFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unwrapPathError(err)
	}
	defer f.Close() //nolint:errcheck // The file is read-only.
	info, err := f.Stat()
	if err != nil {
		return nil, unwrapPathError(err)
	}
	return readAll(f, info.Size(), limit)
}

// readAll reads r, which holds at least minSize bytes, and fails if it holds more than limit.
func readAll(r io.Reader, minSize, limit int64) (data []byte, err error) {
	size := minSize
	if size <= limit {
		r = io.LimitReader(r, limit+1)
		buffer := bytes.NewBuffer(make([]byte, 0, minSize+bytes.MinRead))
		size, err = buffer.ReadFrom(io.LimitReader(r, minSize+maxUncompressedStreamBytes))
		if data = buffer.Bytes(); err == nil && size == minSize+maxUncompressedStreamBytes {
			return readLargeStream(io.MultiReader(buffer, r), limit)
		}
	}
	if size > limit {
		return nil, newFileSizeError(limit)
	}
	return data, unwrapPathError(err)
}

// readLargeStream compresses r until its size is known, and then allocates the result once. Growing a buffer would hold
// at least twice the stream in memory, and the output of `kubectl get -A -o json` can be half of the memory budget.
func readLargeStream(r io.Reader, limit int64) ([]byte, error) {
	var compressed bytes.Buffer
	compressor, err := flate.NewWriter(&compressed, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(compressor, r)
	if err = errors.Join(unwrapPathError(err), compressor.Close()); err != nil {
		return nil, err
	}
	if size > limit {
		return nil, newFileSizeError(limit)
	}
	data := make([]byte, size)
	_, err = io.ReadFull(flate.NewReader(&compressed), data)
	return data, err
}

func newFileSizeError(limit int64) error {
	return fmt.Errorf("the file is above the limit of %d MiB", limit>>20)
}

// unwrapPathError removes the file name from err, because the report already prints it.
func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
