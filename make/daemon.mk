.PHONY: soak fuzz record bench-export bench-scale

SOAK_FOR ?= 30m
FUZZ_FOR ?= 2m

# go test runs the same stories, for seconds. These bound themselves.
soak: tools
	CAPMON_SOAK=$(SOAK_FOR) go test -count=1 -v -parallel 16 -timeout 0 ./test/soak

fuzz:
	scripts/fuzz.sh $(FUZZ_FOR)

bench: bench-export bench-scale

bench-export:
	go test -run '^$$' -bench Scrape ./internal/view/export

bench-scale: tools
	go test -run '^$$' -bench 'Scale|DeadLetterRoutes' -benchtime 1x -timeout 30m ./test/soak
	go test -run '^$$' -bench SteadyMemory -benchtime 1x -timeout 30m ./test/soak

# Records the long stories of the tests anew from the real servers, which takes as long as the longest.
# STORY=Name records only the tests whose names begin with TestRecordName.
record: tools
	scripts/fetch-tools.sh recording/kcat recording/kafka-streams
	CAPMON_RECORD=1 CI=true go test -count=1 -p 4 -parallel 32 -timeout 0 -run '^TestRecord$(STORY)' ./test/... ./internal/collect/...
