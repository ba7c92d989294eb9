package text

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	for _, c := range []struct{ name, safe, cell string }{
		{"注文.überweisung", "注文.überweisung", "注文.überweisung"},
		{"", "", ""},
		{"a\x1b[2J\r\n", `a\x1b[2J\r\n`, `a\x1b[2J\r\n`},
		{"\u009b31m\x7f", `\u009b31m\x7f`, `\u009b31m\x7f`},
		{"a\u202eb\u2066\u2028", `a\u202eb\u2066\u2028`, `a\u202eb\u2066\u2028`},
		{"caf\xe9", `caf\xe9`, `caf\xe9`},
		{"=1+1", "=1+1", "'=1+1"},
		{" @sum", " @sum", "' @sum"},
		{"\t-1", `\t-1`, `\t-1`},
	} {
		if got := Safe(c.name); got != c.safe {
			t.Errorf("Safe(%q) = %q, want %q", c.name, got, c.safe)
		}
		if got := Cell(c.name); got != c.cell {
			t.Errorf("Cell(%q) = %q, want %q", c.name, got, c.cell)
		}
	}
}

func TestTableGivesWayToANarrowTerminal(t *testing.T) {
	for width, want := range map[int]string{
		0: `
QUEUE                 BACKLOG  AGE
billing.invoices.eu1    1,200  4m
注文e` + "\u0301" + `\n                     7
`,
		22: `
QUEUE     BACKLOG  AGE
…ces.eu1    1,200  4m
注文e` + "\u0301" + `\n         7
`,
		21: `
QUEUE         BACKLOG
…nvoices.eu1    1,200
注文e` + "\u0301" + `\n             7
`,
	} {
		table := Table{Width: width, Columns: []Column{
			{Title: "QUEUE", Min: 8, Name: true}, {Title: "BACKLOG", Right: true}, {Title: "AGE", Drop: 1},
		}}
		table.Add("billing.invoices.eu1", "1,200", "4m")
		table.Add("注文e\u0301\n", "7")
		var got strings.Builder
		if err := table.Write(&got); err != nil || "\n"+got.String() != want {
			t.Errorf("at width %d: %v\n%swant%s", width, err, &got, want)
		}
	}
}

func TestLongTextsContinueBelow(t *testing.T) {
	table := Table{Width: 20, Columns: []Column{{}, {}, {Min: 5, Wrap: true}}}
	table.Add("!!", "orders", "not draining at all")
	table.Note(1, "750/s short, add 5 consumers")
	want := `
!!  orders  not
            draining
            at all
    750/s short, add
    5 consumers
`
	var got strings.Builder
	if err := table.Write(&got); err != nil || "\n"+got.String() != want {
		t.Errorf("%v\n%swant%s", err, &got, want)
	}
}

func TestClipNeverSplitsAWideCharacter(t *testing.T) {
	if got := Clip("注文注文", 4); got != "注…" {
		t.Errorf("got %q", got)
	}
}

func TestWrap(t *testing.T) {
	got, want := Wrap("add five consumers  now or never", 8), []string{"add five", "consumers", "now or", "never"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANameComesBackFromItsCell(t *testing.T) {
	for _, name := range []string{"orders", "'quoted", "=1+1", " @home", "＋81"} {
		if got := FromCell(Cell(name)); got != name {
			t.Errorf("%q comes back as %q", name, got)
		}
	}
}
