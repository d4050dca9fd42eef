package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
)

const (
	// MaxBodyBytes is the size of the largest body that a Handler reads.
	MaxBodyBytes = 7 << 20
	// maxPooledBufferBytes limits the capacity of a pooled buffer, and the preallocation from Content-Length.
	maxPooledBufferBytes = 2 << 20
	maxErrorBytes        = 2 << 10
	jsonType             = "application/json"
)

// Handler serves AdmissionReviews of v1 and v1beta1.
type Handler struct {
	// SelectReader returns the reader for the request's object, or nil if it need not be read.
	SelectReader func(*Request) *object.Reader
	// Respond must not keep the request.
	Respond func(context.Context, *Request) *admissionv1.AdmissionResponse
}

type requestState struct {
	buffer bytes.Buffer
	parser
}

// statePool is shared by all Handlers, so that a caller who reloads a policy may get a Handler for each request.
var statePool = sync.Pool{New: func() any { return new(requestState) }}

func (h *Handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	state, _ := statePool.Get().(*requestState)
	status, err := readBody(&state.buffer, w, req)
	if err == nil {
		status, err = http.StatusBadRequest, state.parse(state.buffer.Bytes(), h.SelectReader)
	}
	// The API server shows the body of a failed call only if it is text.
	if err != nil {
		http.Error(w, text.Line(err.Error(), maxErrorBytes), status)
	} else if response := h.Respond(req.Context(), &state.Request); response.Result != nil && response.Result.Code == http.StatusInternalServerError {
		http.Error(w, response.Result.Message, http.StatusInternalServerError)
	} else {
		state.buffer.Reset()
		w.Header()["Content-Type"] = []string{jsonType}
		// Writing fails only when the client has disconnected.
		_, _ = w.Write(appendReview(state.buffer.AvailableBuffer(), state.apiVersion, response))
	}
	if state.buffer.Cap() <= maxPooledBufferBytes && !state.object.IsLarge() {
		statePool.Put(state)
	}
}

// readBody returns the HTTP status that goes with its error.
func readBody(body *bytes.Buffer, w http.ResponseWriter, req *http.Request) (int, error) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, fmt.Errorf("the method must be POST, not %s", text.Quote(req.Method))
	}
	if header := req.Header.Get("Content-Type"); header != jsonType {
		if mediaType, _, _ := mime.ParseMediaType(header); mediaType != jsonType {
			return http.StatusUnsupportedMediaType, fmt.Errorf("the Content-Type must be %s, not %s", jsonType, text.Quote(header))
		}
	}
	body.Reset()
	if req.Body == nil {
		return 0, nil
	}
	if req.ContentLength <= MaxBodyBytes {
		body.Grow(int(min(max(req.ContentLength, 0)+bytes.MinRead, maxPooledBufferBytes)))
		_, err := body.ReadFrom(http.MaxBytesReader(w, req.Body, MaxBodyBytes))
		if err == nil {
			return 0, nil
		}
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); !isTooLarge {
			return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
		}
	}
	return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is above the limit of %d bytes", MaxBodyBytes)
}
