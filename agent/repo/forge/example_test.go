package forge_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
)

func ExampleDefuse() {
	fmt.Printf("%+q\n", forge.Defuse("Make total a @property, which closes #12"))
	// Output: "Make total a @\u200bproperty, which closes #\u200b12"
}

func ExampleRedact() {
	fmt.Println(forge.Redact("https://ann:secret@git.example.com/ann/shop.git"))
	// Output: https://git.example.com/ann/shop.git
}

func ExampleIsGitURL() {
	fmt.Println(forge.IsGitURL("git@github.com:ann/shop.git"), forge.IsGitURL("../shop"))
	// Output: true false
}
