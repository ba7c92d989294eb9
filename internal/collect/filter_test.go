package collect_test

import (
	"fmt"
	"regexp"
	"testing"

	"capmon/internal/collect"
	"capmon/internal/model"
)

func TestFirstMatchingRuleDecides(t *testing.T) {
	filter := collect.Filter{Rules: []collect.Rule{
		{Match: collect.Matcher{VHost: regexp.MustCompile("^test$"), Queue: regexp.MustCompile("^smoke$")}},
		{Match: collect.Matcher{VHost: regexp.MustCompile("^(test|dev)$")}, Ignore: true},
		{Match: collect.Matcher{Queue: regexp.MustCompile("^tmp")}, Ignore: true},
	}}
	for _, c := range []struct {
		vhost, queue string
		wants, part  bool
	}{
		{"test", "smoke", true, true},
		{"test", "other", false, true},
		{"dev", "smoke", false, false},
		{"shop", "tmp1", false, true},
		{"shop", "orders", true, true},
	} {
		id := model.QueueID{VHost: c.vhost, Queue: c.queue}
		if filter.Wants(id) != c.wants || filter.WantsPart(id) != c.part {
			t.Errorf("%s: wanted is %v, and its vhost %v", id, filter.Wants(id), filter.WantsPart(id))
		}
	}
}

func TestShardsShareEvenlyAndOnce(t *testing.T) {
	var shares [3]int
	for i := range 3000 {
		owners := 0
		for index := range shares {
			if (collect.Shard{Index: index, Count: 3}).Owns("events", "", fmt.Sprint("group-", i)) {
				owners++
				shares[index]++
			}
		}
		if owners != 1 {
			t.Fatalf("group %d has %d owners", i, owners)
		}
	}
	if min(shares[0], shares[1], shares[2]) < 900 {
		t.Errorf("shares are %v", shares)
	}
}

// Shards of two releases run side by side in an upgrade. The index is from sha256sum.
func TestShardHashNeverChanges(t *testing.T) {
	if !(collect.Shard{Index: 445, Count: 1000}).Owns("orders", "shop", "") {
		t.Error("the hash has changed")
	}
}

func TestShardSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"0/3": "0/3", "capmon-2/3": "2/3", "eu-1-capmon-10/12": "10/12",
		"3/3": "", "0/0": "", "-1/3": "", "capmon/3": "", "2": "", "1/99999999999999999999": "",
	} {
		var shard collect.Shard
		if err := shard.Set(text); (err == nil) != (want != "") || err == nil && shard.String() != want {
			t.Errorf("%s gave %s, %v", text, &shard, err)
		}
	}
}

func TestAStreamsReadersAreInTheShardOfItsVHost(t *testing.T) {
	for index := range 5 {
		filter := collect.Filter{Shard: collect.Shard{Index: index, Count: 5}}
		for _, reader := range []string{"billing", "audit", "search"} {
			if filter.Wants(model.QueueID{Source: "orders", VHost: "shop", Group: reader}) != filter.WantsPart(model.QueueID{Source: "orders", VHost: "shop"}) {
				t.Errorf("shard %d has only one of the vhost and its reader %s", index, reader)
			}
		}
	}
}
