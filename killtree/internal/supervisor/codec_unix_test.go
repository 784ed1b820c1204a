//go:build unix

package supervisor

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The values are made by reflection, so a field that the codec forgets shows.
func TestEveryFieldCrossesTheWire(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, kind := range []reflect.Type{reflect.TypeFor[config](), reflect.TypeFor[request](), reflect.TypeFor[message]()} {
		for range 50 {
			value, _ := quick.Value(kind, random)
			sent, received := value.Addr().Interface().(codable), reflect.New(kind).Interface().(codable)
			if err := decode(bufio.NewReader(bytes.NewReader(encode(sent, nil))), received); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(sent, received, cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(&message{Err: wireError{Text: "\xff"}}, nil)[4:])
	f.Fuzz(func(t *testing.T, body []byte) {
		frame := append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...)
		var first, second message
		if decode(bufio.NewReader(bytes.NewReader(frame)), &first) != nil {
			return
		}
		if err := decode(bufio.NewReader(bytes.NewReader(encode(&first, nil))), &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
