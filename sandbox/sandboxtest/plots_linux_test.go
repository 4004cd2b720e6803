package sandboxtest_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// The suite cannot ask an executor's Python for matplotlib and Pillow, so they are tried here.
func TestPlots(t *testing.T) {
	t.Parallel()
	// One library is preloaded and the other imported by a step, which are fitted at different times.
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{Python: testenv.Python(t), Preload: []string{"PIL.Image"}})
	testenv.Check(t, err)
	defer server.Close()
	box, err := server.Open(t.Context(), sandbox.Config{Imports: []string{"matplotlib*", "PIL*", "random"}, Limits: sandbox.Limits{Time: 5 * time.Minute}})
	testenv.Check(t, err)
	defer box.Close()

	const setUp = `import matplotlib, random; matplotlib.use('Agg')
import matplotlib.pyplot as plt
from PIL import Image
def new(width):
    figure = plt.figure(figsize=(width / 100, 1)); axes = figure.add_axes((0, 0, 1, 1)); axes.axis('off'); axes.plot([1, 2])
    return figure
plt.rcParams['savefig.pad_inches'] = 0`
	for _, step := range []struct {
		source string
		widths []int
		says   string
	}{
		{source: setUp},
		{"new(100); new(200); plt.show(); new(300); plt.show(block=False)", []int{100, 200, 300}, ""},
		{"plt.show()", nil, ""},
		{"plt.figure(); figure = new(100)", []int{100}, ""},
		{"plt.savefig('late.png', bbox_inches='tight'); Image.open('late.png')", []int{100}, ""},
		{"figure.axes[0].plot([2, 1]); plt.show()", []int{100}, ""},
		{"figure = new(200); figure.show(); display(figure); figure.savefig('a.png'); figure", []int{200}, ""},
		{"figure = new(200); display(figure); figure.axes[0].plot([2, 1]); None", []int{200, 200}, ""},
		{"figure", []int{200}, ""},
		{"new(100); plt.savefig('b.png'); plt.close()", nil, ""},
		{"new(100); 1 / 0", []int{100}, "ZeroDivisionError"},
		{"new(100); raise KeyboardInterrupt", nil, "KeyboardInterrupt"},
		{"new(100).text(0, 0, r'$\\nonsense$'); new(200); plt.show()", []int{200}, "A Figure could not be shown: ValueError"},
		{"new(40000); None", []int{2000}, ""},
		{"Image.new('CMYK', (3, 1)).show(); display(Image.new('F', (4, 1))); Image.new('RGBA', (5000, 1))", []int{3, 4, 2000}, ""},
		{"from IPython.display import Image as File\nFile('b.png')", []int{100}, ""},
	} {
		r, err := box.Exec(t.Context(), sandbox.Code{Source: step.source})
		testenv.Check(t, err)
		var widths []int
		for _, image := range r.Images {
			width, _ := picture.Size(image.Data)
			widths = append(widths, width)
		}
		said := r.Output + r.Error + strings.Join(r.Notes, "")
		if !slices.Equal(widths, step.widths) || !strings.Contains(said, step.says) || step.says == "" && said != "" {
			t.Errorf("%s\nshowed images of the widths %v, want %v; it said %q", step.source, widths, step.widths, said)
		}
	}

	r, err := box.Exec(t.Context(), sandbox.Code{Source: "Image.frombytes('RGB', (700, 700), random.randbytes(3 * 700 * 700))"})
	if err != nil || len(r.Images) != 1 || http.DetectContentType(r.Images[0].Data) != "image/jpeg" {
		t.Errorf("a photo gave %d images, want a JPEG: %s, %v", len(r.Images), r.Error, err)
	}
}
