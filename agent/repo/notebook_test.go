package repo_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// notebook returns one with these code cells, laid out as by Jupyter. Like some other
// programs, Go escapes more than it must.
func notebook(sources ...string) string {
	var cells []any
	for _, source := range sources {
		lines := append([]string{}, slices.Collect(strings.Lines(source))...)
		cells = append(cells, map[string]any{"cell_type": "code", "execution_count": nil, "metadata": files{}, "outputs": []any{}, "source": lines})
	}
	metadata := map[string]any{"kernelspec": files{"name": "python3"}}
	data, _ := json.MarshalIndent(map[string]any{"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}, "", " ")
	return string(data) + "\n"
}

func TestNotebookByCell(t *testing.T) {
	const outputs = `"outputs": [{"data": {"image/png": "iVBORw0KGgo", "text/plain": ["sep = None"]}}]`
	withOutput := func(book string) string { return strings.Replace(book, `"outputs": []`, outputs, 1) }
	start := files{"n.ipynb": withOutput(notebook("a < b\nsep = None", "last\n")), "new.ipynb": `{"cells":[],"nbformat_minor":5}`}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	contains(t, w.call("read_file", "n.ipynb"),
		"1: # %% [cell 1: code]\n2: a < b\n3: sep = None\n4: #> sep = None [image/png]\n5: # %% [cell 2: code]\n6: last\n7: \n[A notebook")
	for _, c := range [][3]string{
		{"sep = None", `sep = ";"`, withOutput(notebook("a < b\nsep = \";\"", "last\n"))},
		{"# %% [cell 2: code]", "# %% [code]\n%time é\n# %% [cell 2: code]", withOutput(notebook("a < b\nsep = \";\"", "%time é", "last\n"))},
		{"# %% [cell 1: code]\na < b\nsep = \";\"\n", "", notebook("%time é", "last\n")},
		{"# %% [cell 2: code]\nlast\n\n", "", notebook("%time é")},
	} {
		contains(t, w.call("edit_file", "n.ipynb", c[0], c[1]), "!Warning")
		equal(t, w.file("n.ipynb"), c[2])
	}
	contains(t, w.refusal("edit_file", "n.ipynb", "# %% [cell 1: code]\n", ""), "outside a cell")
	contains(t, w.call("edit_file", "n.ipynb", "%time é", "f("), "syntax error: cell 1")
	contains(t, w.call("edit_file", "n.ipynb", `"nbformat": 4,`, `"nbformat": 4`), "syntax error: Expecting")
	contains(t, w.call("read_file", "n.ipynb"), `"cell_type": "code"`, "no sound notebook")
	w.call("edit_file", "new.ipynb", "# %% [code]", "# %% [markdown]\nHello")
	contains(t, w.file("new.ipynb"), `{"cells":[{"cell_type":"markdown","id":"`, `"source":["Hello"]}],`)
}

// An edit and its inverse give the same bytes back, however the notebook is laid out.
func TestNotebookEditIsReversible(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"\n", "\n", `"`, `\`, "é<", "]}", "\t", "\u2028", "\n# %% [code]\n", "\n#> "}
	noise := func() (text string) {
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	w := open(t, local(t), testrepo.New(t, nil), repo.Options{})
	for i := range 6 {
		book := notebook(noise(), noise()+"\nHERE\n"+noise(), noise())
		var laid bytes.Buffer
		testenv.Check(t, json.Indent(&laid, []byte(book), "", []string{"\t", "  "}[i%2]))
		if i%3 == 0 {
			laid.Reset()
			testenv.Check(t, json.Compact(&laid, []byte(book)))
		}
		book = strings.ReplaceAll(laid.String(), "\n", []string{"\n", "\r\n"}[random.IntN(2)])
		files{"n.ipynb": book}.Write(t, w.dir)
		w.call("edit_file", "n.ipynb", "HERE", "\"one\"\n\\two")
		w.call("edit_file", "n.ipynb", "\"one\"\n\\two", "HERE")
		equal(t, w.file("n.ipynb"), book)
	}
}
