package validate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
)

var loadRequestCount = flag.Int("load.requests", 4000, "how many requests TestLoad sends")

const (
	loadClientCount = 64
	// maxHeapGrowthBytes allows for noise in the size of the live heap. Over 100,000 requests it is 6 bytes each.
	maxHeapGrowthBytes = 512 << 10
	placeholderUID     = "the-request-uid"
)

// loadCall is a request, and its expected response, computed without concurrency.
type loadCall struct {
	path, body string
	status     int
	expected   *admissionv1.AdmissionResponse
}

// prepareLoadCalls registers the handlers, and returns a mix of requests for them. Few validators serve them all, so that
// the clients contend for each.
func prepareLoadCalls(t *testing.T, mux *http.ServeMux) (calls []loadCall) {
	cases := loadCases(t)
	validators := newFuzzValidators(cases)
	for i, v := range validators {
		mux.Handle(fmt.Sprint("/admit/", i), v.AdmitHandler())
		mux.Handle(fmt.Sprint("/mutate/", i), v.MutateHandler())
	}
	for i, req := range listSeedRequests(cases) {
		req.UID = placeholderUID
		if i%50 == 0 {
			// A large body among the small ones changes which buffers are reused.
			req.UserInfo.UID = strings.Repeat("x", 200<<10)
		}
		body := string(encodeReview(req))
		for _, n := range []int{0, 1 + i%(len(validators)-1)} {
			for path, method := range map[string]webhook{"/admit/": validators[n].Admit, "/mutate/": validators[n].Mutate} {
				call := loadCall{path + strconv.Itoa(n), body, http.StatusOK, method(t.Context(), req)}
				if !call.expected.Allowed && call.expected.Result.Code == http.StatusInternalServerError {
					call.status = http.StatusInternalServerError
				}
				calls = append(calls, call)
			}
		}
		if i%5 == 0 {
			calls = append(calls, loadCall{path: "/admit/0", body: body[:len(body)/2], status: http.StatusBadRequest})
		}
	}
	return calls
}

// send gives the request a UID of its own, so that a response meant for another client is noticed.
func (c *loadCall) send(ctx context.Context, server *httptest.Server, uid string) error {
	req := must(http.NewRequestWithContext(ctx, http.MethodPost, server.URL+c.path, strings.NewReader(strings.Replace(c.body, placeholderUID, uid, 1))))
	req.Header.Set("Content-Type", "application/json")
	response, err := server.Client().Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if c.status == http.StatusInternalServerError && response.StatusCode == c.status && string(body) == c.expected.Result.Message+"\n" {
		return nil
	}
	if c.status == http.StatusBadRequest && response.StatusCode == c.status {
		return nil
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review); err != nil || response.StatusCode != c.status || review.Response == nil {
		return fmt.Errorf("expected HTTP %d, got %d: %s", c.status, response.StatusCode, bytes.TrimSpace(body))
	}
	expected := *c.expected
	expected.UID = types.UID(uid)
	if diff := cmp.Diff(&expected, review.Response); diff != "" {
		return fmt.Errorf("(-sequential +concurrent):\n%s", diff)
	}
	return nil
}

// measureLiveHeap runs the garbage collector twice, because a sync.Pool outlives one collection.
func measureLiveHeap() int64 {
	goruntime.GC()
	goruntime.GC()
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// For the full run: go test -race ./validate -run TestLoad -load.requests 100000
func TestLoad(t *testing.T) {
	mux := http.NewServeMux()
	calls := prepareLoadCalls(t, mux)
	var sent atomic.Int64
	// Each round has its own server, so that no connection's buffers are counted.
	runRound := func(requests int) int64 {
		server := httptest.NewServer(mux)
		server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = loadClientCount
		var clients sync.WaitGroup
		last := sent.Load() + int64(requests)
		for range loadClientCount {
			clients.Go(func() {
				for n := sent.Add(1); n <= last && !t.Failed(); n = sent.Add(1) {
					call := &calls[n%int64(len(calls))]
					if err := call.send(t.Context(), server, strconv.FormatInt(n, 10)); err != nil {
						t.Errorf("%s %.2000s: %v", call.path, call.body, err)
					}
				}
			})
		}
		clients.Wait()
		sent.Store(last)
		server.Close()
		return measureLiveHeap()
	}

	// The first round fills the caches of the decoders and the runtime.
	before := runRound(len(calls))
	after := runRound(*loadRequestCount)
	goruntime.KeepAlive(mux)
	goruntime.KeepAlive(calls)
	t.Logf("%d requests, %d distinct; the live heap went from %d to %d KiB", *loadRequestCount, len(calls), before>>10, after>>10)
	if after-before > maxHeapGrowthBytes {
		t.Errorf("the live heap grew by more than %d KiB", maxHeapGrowthBytes>>10)
	}

	outcomes := map[string]int{}
	for _, call := range calls {
		if call.expected != nil {
			outcomes[strings.Fields(classifyResponse(call.expected))[0]]++
		}
	}
	for _, outcome := range []string{"allowed", "patched", "400", "403", "500"} {
		if outcomes[outcome] == 0 {
			t.Errorf("the mix %v lacks %s", outcomes, outcome)
		}
	}
}
