# Each file in make/ adds targets of its own, and may add to lint and bench.
.PHONY: build test tools vet lint lint-go lint-shell generate bench

build:
	go build -o build/capmon ./cmd/capmon

# The race detector has nothing to find in these, and makes them up to ten times slower. Some only drive the built
# binary or a browser, and the others simulate, replay or generate in one goroutine.
OUTSIDE = internal/view/web test/plan test/postfix test/promql test/docs test/deploy test/status internal/alerts/rules tools/dashboards
SEQUENTIAL = test/rabbitstories test/agreement test/weeks internal/model/track internal/demo internal/alerts internal/replay internal/view/status
UNRACED = $(addprefix capmon/,$(OUTSIDE) $(SEQUENTIAL))
# These mostly wait for real servers, so they start first and the rest fill the gaps.
SLOW = ./test/rabbitmq ./test/kafka ./test/soak ./test/alerts
TEST = scripts/test.sh -vet=off -count=1 -p 4 -parallel 16 -timeout 18m

# On a fresh machine, go vet compiles while the tools are downloaded.
test:
	$(MAKE) -j 2 tools vet
	$(MAKE) lint
	$(TEST) $(UNRACED)
	$(TEST) -race $(filter-out $(UNRACED),$(shell go list $(SLOW) ./...))

tools:
	@scripts/fetch-tools.sh

lint: lint-go lint-shell

vet:
	go vet ./...

# The linter's cache holds absolute paths, so one shared with a checkout that is gone gives false findings.
lint-go: vet
	GOLANGCI_LINT_CACHE=$(CURDIR)/build/lint-cache scripts/with-tool.sh golangci-lint golangci-lint run

lint-shell:
	scripts/with-tool.sh shellcheck shellcheck .ci/run $(shell find scripts deploy -name '*.sh' 2>/dev/null)

generate:
	CAPMON_GENERATE=1 go test -count=1 -run '^TestGenerated' ./...

-include make/*.mk
