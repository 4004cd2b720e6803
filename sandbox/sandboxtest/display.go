package sandboxtest

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testDisplay(b box) {
	var pngFile, jpegFile bytes.Buffer
	b.check(png.Encode(&pngFile, image.NewGray(image.Rect(0, 0, 2, 1))))
	b.check(jpeg.Encode(&jpegFile, image.NewGray(image.Rect(0, 0, 1, 2)), nil))
	first, second := sandbox.Image{Data: pngFile.Bytes()}, sandbox.Image{Data: jpegFile.Bytes()}
	b.value(fmt.Sprintf(`import base64
PNG, JPEG = bytes.fromhex('%x'), bytes.fromhex('%x')
class Shows:
    def __init__(self, png=None, jpeg=None): self.png, self.jpeg = png, jpeg
    def _repr_png_(self): return self.png() if callable(self.png) else self.png
    def _repr_jpeg_(self): return self.jpeg
    def __repr__(self): return 'Shows()'`, first.Data, second.Data), "")

	b.sub("display and values", func(b box) {
		r := b.shows("display(Shows(PNG), 'text', Shows()); Shows(jpeg=JPEG)", first, second)
		b.expect(r, r.Output == "text\nShows()\n" && r.Value == "Shows()", "only what is no image in the output")
		b.shows("display(Shows((PNG, {'width': 2})), Shows(base64.b64encode(PNG).decode()))", first, first)
		b.equal(b.shows("Shows").Notes, []string(nil))
		b.ends(b.shows("display(Shows(PNG)); 1 / 0", first), sandbox.Failed, "ZeroDivisionError")
		b.shows("import threading; t = threading.Thread(target=display, args=[Shows(PNG)]); t.start(); t.join()", first)
		b.contains(b.shows("import os\nif os.fork(): os.wait()\nelse: display(Shows(PNG))").Output, "child process")
	})

	b.sub("IPython", func(b box) {
		b.value("_ = open('a.png', 'wb').write(PNG)", "")
		b.shows("from IPython.display import Image, display, clear_output\nclear_output(); display(Image(filename='a.png'))", first)
		b.shows("from IPython import display as d\nd.Image('a.png')", first)
		b.shows("import IPython.display as ipd\nipd.display(ipd.Image(data=JPEG))", second)
	})

	b.sub("what is no image", func(b box) {
		for source, note := range map[string]string{
			"Shows(b'<svg></svg>')": "only PNG", "Shows(PNG[:12])": "only PNG",
			"Shows(lambda: 1 / 0)": "ZeroDivisionError", "Shows(7)": "TypeError",
		} {
			r := b.ends(b.shows("display("+source+", Shows(PNG))", first), sandbox.OK, "")
			b.contains(strings.Join(r.Notes, "\n"), note)
		}
	})

	b.sub("bounds", func(b box) {
		r := b.exec("for _ in range(25): display(Shows(PNG))")
		b.equal(len(r.Images), 20)
		b.contains(strings.Join(r.Notes, "\n"), "5 had no room")
		r = b.shows("display(Shows(PNG + bytes(8 << 20)), Shows(PNG))", first)
		b.contains(strings.Join(r.Notes, "\n"), "1 had no room")
	})

	b.sub("suspended and killed", func(b box) {
		ask := identity("ask")
		parked := b.suspends("display(Shows(PNG)); ask(1); Shows(JPEG)", unready(ask))
		b.equal(len(parked.Images), 0)
		b.equal(b.resume(parked, ask).Images, []sandbox.Image{first, second})
		b.suspends("display(Shows(PNG)); ask(1)", unready(ask))
		b.shows("display(Shows(PNG)); import os; os._exit(1)")
		b.shows("Shows(JPEG)", second)
	})
}

// shows checks the images of a step.
func (b box) shows(source string, want ...sandbox.Image) sandbox.Result {
	b.Helper()
	r := b.exec(source)
	b.expect(r, slices.EqualFunc(r.Images, want, func(a, b sandbox.Image) bool { return bytes.Equal(a.Data, b.Data) }),
		"%d images, the right ones, from\n%s", len(want), source)
	return r
}
