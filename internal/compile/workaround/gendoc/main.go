// Gendoc writes docs/reference/drivers.md from the table of workarounds, to the path that it is given.
package main

import (
	"log"
	"os"

	"github.com/vkrun/vkrun/internal/compile/workaround"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gendoc FILE")
	}
	if err := os.WriteFile(os.Args[1], []byte(workaround.Markdown()), 0o644); err != nil {
		log.Fatal(err)
	}
}
