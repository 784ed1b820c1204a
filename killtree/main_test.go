package killtree_test

import (
	"log"
	"os"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// withoutInit makes the test binary a program that did not call Init.
const withoutInit = "KILLTREE_TEST_WITHOUT_INIT"

func supervised() bool { return os.Getenv(withoutInit) == "" }

func TestMain(m *testing.M) {
	if supervised() {
		killtree.Init()
	}
	shapes.Init()
	release := confine()
	m.Run()
	if err := release(); err != nil {
		log.Fatal(err)
	}
}
