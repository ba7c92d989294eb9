package promapi_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"capmon/internal/promapi"
	"capmon/internal/secret"
)

const (
	vectorStart = `{"status":"success","data":{"resultType":"vector","result":[`
	oneSeries   = `{"metric":{"capmon_figure":"backlog","queue":"shop.orders.region-7","vhost":"/"},"value":[1773489630.5,"7"]}`
)

func clientOf(t testing.TB, maxReply float64, handler http.HandlerFunc) *promapi.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	base, _ := url.Parse(server.URL)
	return promapi.New(server.Client(), base, maxReply)
}

func endless(start, repeated string) http.HandlerFunc {
	chunk := strings.Repeat(repeated, 1+64_000/len(repeated))
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, start); err == nil; {
			_, err = io.WriteString(w, chunk)
		}
	}
}

var tooLarge = map[string]http.HandlerFunc{
	"series":       endless(vectorStart, oneSeries+","),
	"empty series": endless(vectorStart, "{},"),
	"one label":    endless(vectorStart+`{"metric":{"a":"`, "a"),
	"points":       endless(vectorStart+`{"values":[`, `[1,"1"],`),
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	for name, handler := range tooLarge {
		if _, _, err := clientOf(t, 1e5, handler).Vector(t.Context(), "up", time.Now()); !errors.Is(err, promapi.ErrTooLarge) {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, _, err := clientOf(t, 1e18, endless("", "<html>")).Vector(t.Context(), "up", time.Now())
	if !strings.Contains(fmt.Sprint(err), "does not answer as Prometheus does") {
		t.Errorf("a page that is not JSON: %v", err)
	}
}

func TestAProxyThatAllowsOnlyGET(t *testing.T) {
	vector, _, err := clientOf(t, 1e5, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("query") != "up" {
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		fmt.Fprint(w, vectorStart+oneSeries+"]}}")
	}).Vector(t.Context(), "up", time.Now())
	if err != nil || len(vector) != 1 || vector[0].Value != 7 || vector[0].Timestamp != 1773489630500 || vector[0].Metric["vhost"] != "/" {
		t.Errorf("got %v, %v", vector, err)
	}
}

func TestAServerThatIsBusyOrHasOnlyAPart(t *testing.T) {
	_, _, err := clientOf(t, 1e5, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}).Vector(t.Context(), "up", time.Now())
	if busy, ok := errors.AsType[*promapi.BusyError](err); !ok || busy.RetryAfter != 30*time.Second {
		t.Errorf("got %v", err)
	}
	_, warnings, err := clientOf(t, 1e5, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, vectorStart+`]},"isPartial":true}`)
	}).Vector(t.Context(), "up", time.Now())
	if _, partial := warnings.Partial(); err != nil || !partial {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestAnEchoedSecretIsHiddenEvenWhereTheMessageIsCut(t *testing.T) {
	secret.Remember("hunter2-hunter2")
	_, _, err := clientOf(t, 1e5, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"status":"error","errorType":"bad_data","error":"%290s hunter2-hunter2"}`, "you sent")
	}).Vector(t.Context(), "up", time.Now())
	if !strings.HasSuffix(fmt.Sprint(err), "you sent ***") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, handler := range tooLarge {
		b.Run(name, func(b *testing.B) {
			client := clientOf(b, promapi.DefaultMaxReply, handler)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := client.Vector(b.Context(), "up", time.Now()); !errors.Is(err, promapi.ErrTooLarge) {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkVector(b *testing.B) {
	for _, series := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(series), func(b *testing.B) {
			body := []byte(vectorStart + strings.Repeat(oneSeries+",", series-1) + oneSeries + "]}}")
			client := clientOf(b, promapi.DefaultMaxReply, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
			b.ReportAllocs()
			for b.Loop() {
				if vector, _, err := client.Vector(b.Context(), "up", time.Now()); len(vector) != series {
					b.Fatal(err)
				}
			}
		})
	}
}
