package oauth

import "fmt"

func ExampleSecrets() {
	var secrets Secrets
	secrets.Add("at-0123456789")
	fmt.Printf("%s\n", secrets.Hide([]byte("at-0123456789 has expired")))
	// Output: [redacted] has expired
}
