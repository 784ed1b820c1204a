package model_test

import (
	"fmt"
	"log"

	"github.com/atfrun/atfrun/atf/model"
)

func ExampleMetadata_Set() {
	var m model.Metadata
	if err := m.Set("timeout", "30"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Limit(), m.Properties())
	// Output: 30s [{timeout 30}]
}
