package custom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/sandbox"
)

// place puts files into a workspace, in place of whatever has their names.
func (d *folder) place(ctx context.Context, box sandbox.Commander, files []file) error {
	for _, f := range files {
		if err := d.placeOne(ctx, box, f); err != nil {
			return fmt.Errorf("copying %s into the sandbox: %w", f.Name, err)
		}
	}
	return nil
}

func (d *folder) placeOne(ctx context.Context, box sandbox.Commander, f file) error {
	const write = `mkdir -p -- "$(dirname -- "$1")" && cat >"$1" && chmod "$2" -- "$1"`
	if err := makeRoom(ctx, box, f); err != nil {
		return err
	}
	if f.source == "" {
		return script(ctx, box, strings.NewReader(f.Content), write, f.Name, lo.Ternary(strings.HasPrefix(f.Content, "#!"), "755", "644"))
	}
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return err
	}
	defer root.Close()
	data, err := root.Open(f.source)
	if err != nil {
		return err
	}
	defer data.Close()
	info, err := data.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return script(ctx, box, data, write, f.Name, fmt.Sprintf("%o", 0o644|info.Mode()&0o111))
	}
	tree, _ := fs.Sub(root.FS(), f.source) // it has been opened by that name
	return sandbox.CopyIn(ctx, box, f.Name, tree)
}

// makeRoom removes what has f's name, and whatever else stands where f needs a folder.
// An agent may have left a file or a link there.
func makeRoom(ctx context.Context, box sandbox.Commander, f file) error {
	names := f.entries
	if f.Name != "." {
		names = []string{f.Name}
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			names = append([]string{dir + "/"}, names...)
		}
	}
	const remove = `while IFS= read -r -d '' entry; do
		name=${entry%/}
		if [[ -L $name || -e $name && ($entry != */ || ! -d $name) ]]; then rm -rf -- "$name" || exit; fi
	done`
	return script(ctx, box, strings.NewReader(strings.Join(names, "\x00")+"\x00"), remove)
}

// script runs a shell script that must succeed.
func script(ctx context.Context, box sandbox.Commander, stdin io.Reader, text string, args ...string) error {
	result, err := box.Run(ctx, sandbox.Command{Args: append([]string{"bash", "-c", text, "bash"}, args...), Stdin: stdin, Merge: true, Timeout: checkTime})
	if err == nil && result.Status != sandbox.OK {
		err = errors.New(ending(result))
	}
	return err
}
