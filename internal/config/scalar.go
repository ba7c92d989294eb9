package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a container or a Windows host may have no zones of its own

	promconfig "github.com/prometheus/common/config"
	"go.yaml.in/yaml/v4"

	"capmon/internal/plan"
	"capmon/internal/secret"
	"capmon/internal/text/spelling"
	"capmon/internal/text/yamlfile"
	"capmon/internal/units"
)

// readers are for the types that are spelled as one value and cannot read themselves.
var readers = map[reflect.Type]func(d *decoder, text string) (any, error){
	reflect.TypeFor[*regexp.Regexp](): func(d *decoder, text string) (any, error) { return d.pattern(text) },
	reflect.TypeFor[*plan.Baseline](): func(d *decoder, text string) (any, error) { return readPlan(promconfig.JoinDir(d.dir, text)) },
	reflect.TypeFor[*time.Location](): readZone,
	reflect.TypeFor[promconfig.URL](): func(_ *decoder, text string) (any, error) {
		parsed, err := url.Parse(text)
		if err != nil {
			return nil, errors.New("is not a URL") // the cause would quote its password
		}
		return promconfig.URL{URL: parsed}, nil
	},
	reflect.TypeFor[promconfig.TLSVersion](): func(_ *decoder, text string) (any, error) {
		if version, ok := promconfig.TLSVersions[text]; ok {
			return version, nil
		}
		return nil, fmt.Errorf("unknown version %q: use TLS12 or TLS13", text)
	},
}

func isScalar(t reflect.Type, node *yaml.Node) bool {
	if readers[t] != nil {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface:
		return false
	case reflect.Struct, reflect.Slice, reflect.Map:
		return node.Kind == yaml.ScalarNode && !yamlfile.IsNull(node) &&
			reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	default:
		return true
	}
}

func (d *decoder) scalar(node *yaml.Node, key string, v reflect.Value, tag reflect.StructTag) {
	text, err := textOf(node)
	if err == nil {
		err = d.set(v, text, tag)
	}
	if err != nil {
		d.fail(node, key, "%v", err)
	}
}

// variable matches ${NAME}, and $${NAME}, which stands for that text itself.
var variable = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`)

// textOf returns a single value, with the environment's variables filled in.
func textOf(node *yaml.Node) (text string, err error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", fmt.Errorf("needs a single value, not %s (put one that starts with { or [ in single quotes)", describe(node))
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return "", errors.New("put a value that starts with ! in single quotes")
	case yamlfile.IsNull(node):
		return "", errors.New("has no value (put one that starts with # or & in single quotes)")
	case node.Style == 0 && strings.IndexAny(node.Value, "“„‘") == 0:
		return "", errors.New("is in curly quotes: use straight ones")
	}
	text = variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := strings.Trim(reference, "${}")
		value, set := os.LookupEnv(name)
		if !set {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return strings.TrimRight(value, "\r\n")
	})
	return text, err
}

func (d *decoder) set(v reflect.Value, text string, tag reflect.StructTag) error {
	if secret.RememberIn(text); v.Type() == reflect.TypeFor[promconfig.Secret]() {
		secret.Remember(text)
	}
	if readers[v.Type()] != nil {
		return d.setRead(v, text)
	}
	if self, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return self.UnmarshalText([]byte(text))
	}
	switch v.Kind() {
	case reflect.String:
		return setString(v, text, strings.Fields(tag.Get("oneof")))
	case reflect.Bool:
		return setBool(v, text)
	default:
		return setNumber(v, text, tag)
	}
}

// spelled is a value as a file has it.
type spelled struct {
	as   reflect.Type
	text string
}

func (d *decoder) setRead(v reflect.Value, text string) (err error) {
	key := spelled{v.Type(), text}
	value, known := d.read[key]
	if !known {
		if value, err = readers[v.Type()](d, text); err != nil {
			return err
		}
		d.read[key] = value
	}
	v.Set(reflect.ValueOf(value))
	return nil
}

func setString(v reflect.Value, text string, valid []string) error {
	if len(valid) > 0 {
		i := slices.IndexFunc(valid, func(word string) bool { return strings.EqualFold(word, text) })
		if i < 0 {
			return fmt.Errorf("unknown value %q: %s", text, spelling.Hint(text, valid))
		}
		text = valid[i]
	}
	v.SetString(text)
	return nil
}

func setBool(v reflect.Value, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		v.SetBool(true)
	case "false", "no", "off":
		v.SetBool(false)
	default:
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

func setNumber(v reflect.Value, text string, tag reflect.StructTag) error {
	parse := parserFor(v.Type(), tag.Get("unit"))
	number, err := parse(text)
	if err != nil {
		return err
	}
	if err := checkRange(number, parse, tag); err != nil {
		return fmt.Errorf("%s is out of range: it must be %w", text, err)
	}
	switch {
	case v.CanFloat():
		v.SetFloat(number)
	case v.CanInt() && number < math.MaxInt64 && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case v.CanUint() && number < math.MaxInt64 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	default:
		return fmt.Errorf("%s is too large", text)
	}
	return nil
}

type parser func(string) (float64, error)

var unitParsers = map[string]parser{
	"rate": units.ParseRate, "bytes": units.ParseBytes, "percent": units.ParsePercent, "factor": units.ParseFactor,
}

func parserFor(t reflect.Type, unit string) parser {
	switch {
	case unit != "":
		return unitParsers[unit]
	case t == reflect.TypeFor[time.Duration]():
		return func(text string) (float64, error) {
			duration, err := units.ParseDuration(text)
			return float64(duration), err
		}
	case t.Kind() == reflect.Float64:
		return units.ParseNumber
	default:
		return units.ParseCount
	}
}

func checkRange(number float64, parse parser, tag reflect.StructTag) error {
	bound := func(name string) (float64, bool) {
		if tag.Get(name) == "" {
			return 0, false
		}
		limit, err := parse(tag.Get(name))
		if err != nil {
			panic(fmt.Sprintf("config: bad tag %s: %v", tag, err))
		}
		return limit, true
	}
	if limit, ok := bound("above"); ok && number <= limit {
		return errors.New("above " + tag.Get("above"))
	}
	if limit, ok := bound("min"); ok && number < limit {
		return errors.New("at least " + tag.Get("min"))
	}
	if limit, ok := bound("max"); ok && number > limit {
		return errors.New("at most " + tag.Get("max"))
	}
	return nil
}

func readZone(_ *decoder, name string) (any, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("%.100q is not a time zone: give one such as Europe/Berlin, America/New_York or UTC", name)
	}
	return zone, nil
}
