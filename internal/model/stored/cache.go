package stored

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
)

// Cache holds the exported fields of a working type as they are. Nothing in it is
// promised: a release in which the type is laid out otherwise does without it.
type Cache struct {
	Layout uint64 `cbor:"1,keyasint,omitzero"`
	Data   []byte `cbor:"2,keyasint,omitzero"`
}

// Cacher saves and loads one type.
type Cacher[T any] struct{ layout uint64 }

// NewCacher returns a cacher that knows the names and types of T's fields.
func NewCacher[T any]() Cacher[T] {
	hash := fnv.New64a()
	describe(hash, reflect.TypeFor[T]())
	return Cacher[T]{hash.Sum64()}
}

func describe(w io.Writer, t reflect.Type) {
	fmt.Fprint(w, t.Kind(), "(")
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, " ")
				if field.Type.Kind() == reflect.Pointer {
					field.Type = field.Type.Elem() // it is saved as what it points to
				}
				describe(w, field.Type)
			}
		}
	case reflect.Array, reflect.Slice, reflect.Pointer, reflect.Map:
		describe(w, t.Elem())
	}
	fmt.Fprint(w, ")")
}

// Save returns the cache of a value, in the room of an earlier one.
func (c Cacher[T]) Save(value *T, room Cache) Cache {
	data := bytes.NewBuffer(room.Data[:0])
	if encoding.MarshalToBuffer(value, data) != nil {
		return Cache{}
	}
	return Cache{c.layout, data.Bytes()}
}

// Load returns the value in a cache, if it fits.
func (c Cacher[T]) Load(cache Cache) (value T, fits bool) {
	fits = cache.Layout == c.layout && Unmarshal(cache.Data, &value) == nil
	return value, fits
}
