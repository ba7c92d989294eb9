package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"capmon/internal/text/spelling"
	"capmon/internal/view/status"
)

// parse reads the arguments into the flags. With an error, the context has what was understood.
func parse(app *kingpin.Application, args []string) (*kingpin.ParseContext, error) {
	args = joinNegatives(args)
	// A default command would take a mistyped or half-typed one for its argument.
	word, named := firstWord(args)
	if !named {
		app.GetCommand("serve").Default()
	}
	parsed, _ := app.ParseContext(args) // Parse has the same error, unless it is completing
	_, err := app.Parse(args)
	if err != nil && named && app.GetCommand(word) == nil {
		var names []string
		for _, cmd := range app.Model().Commands {
			names = append(names, cmd.Name)
		}
		err = fmt.Errorf("there is no command %q: %s", word, spelling.Hint(word, names))
	}
	return parsed, nameFlag(parsed, err)
}

// nameFlag puts the flag before an error in its value. The parser does not say which it was, so each is tried again.
func nameFlag(parsed *kingpin.ParseContext, err error) error {
	if err == nil || parsed == nil || strings.Contains(err.Error(), "--") {
		return err
	}
	for _, element := range parsed.Elements {
		if flag, ok := element.Clause.(*kingpin.FlagClause); ok && element.Value != nil {
			if again := flag.Model().Value.Set(*element.Value); again != nil && again.Error() == err.Error() {
				return fmt.Errorf("--%s: %w", flag.Model().Name, err)
			}
		}
	}
	return err
}

// firstWord returns what stands in the place of a command, and false if the arguments start with a flag or are none.
func firstWord(args []string) (string, bool) {
	if slices.Index(args, "--completion-bash") == 0 {
		args = append(args[1:len(args):len(args)], "")
	}
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return "", false
	}
	return args[0], true
}

var negativeNumber = regexp.MustCompile(`^-[\d.]`)

// joinNegatives writes "--rate -5" as "--rate=-5". The parser would take the number
// for a flag, and the user would not learn what is wrong with it.
func joinNegatives(args []string) []string {
	var joined []string
	for _, arg := range args {
		last := len(joined) - 1
		if negativeNumber.MatchString(arg) && last >= 0 && isBareFlag(joined[last]) {
			joined[last] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

func isBareFlag(arg string) bool {
	return arg != "--" && strings.HasPrefix(arg, "--") && !strings.Contains(arg, "=")
}

// usageCode is 2, except where a monitoring check would take that for a critical queue.
func usageCode(parsed *kingpin.ParseContext) int {
	if parsed != nil && topCommand(parsed) == "status" {
		return int(status.Unknown)
	}
	return 2
}
