package stats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func tasks(passed, all int) []Score {
	return slices.Concat(slices.Repeat([]Score{{1, 1}}, passed), slices.Repeat([]Score{{0, 1}}, all-passed))
}

func pairs(won, lost, all int) []Pair {
	yes, no := Score{1, 1}, Score{0, 1}
	return slices.Concat(slices.Repeat([]Pair{{no, yes}}, won), slices.Repeat([]Pair{{yes, no}}, lost),
		slices.Repeat([]Pair{{yes, yes}}, all-won-lost))
}

func TestMatchesScipy(t *testing.T) {
	type question struct {
		Name string
		Args []float64
		got  []float64
	}
	var cases []question
	ask := func(name string, args []float64, got ...float64) { cases = append(cases, question{name, args, got}) }
	floats := func(ints ...int) (fs []float64) {
		for _, n := range ints {
			fs = append(fs, float64(n))
		}
		return fs
	}
	for _, c := range [][2]int{{0, 1}, {1, 1}, {0, 20}, {20, 20}, {1, 3}, {81, 263}, {140, 164}, {2, 5000}} {
		e := Wilson(tasks(c[0], c[1]))
		ask("wilson", floats(c[:]...), e.Low, e.High)
	}
	for _, c := range [][3]int{{1, 0, 1}, {0, 6, 10}, {5, 5, 30}, {12, 5, 100}, {3, 25, 257}, {86, 150, 1600}, {1300, 1200, 5000}, {900, 100, 1000}} {
		ps := pairs(c[0], c[1], c[2])
		ask("mcnemar", floats(c[:2]...), SignFlip(ps))
		ask("agresti_min", floats(c[:]...), Difference(ps).Low, Difference(ps).High)
	}
	for _, c := range [][3]int{{1, 3, 10}, {5, 3, 10}, {8, 3, 10}, {2, 0, 2}, {10, 1, 10}, {100, 2, 200}} {
		ask("pass_at", floats(c[:]...), PassAt(c[0], []Score{{c[1], c[2]}}))
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 20 {
		score := func() Score {
			tried := []int{5, 1 + rng.IntN(6)}[i%2]
			return Score{rng.IntN(tried + 1), tried}
		}
		var ps []Pair
		var gains, whole []float64
		for range 2 + i/2 {
			p := Pair{score(), score()}
			ps, gains, whole = append(ps, p), append(gains, p.Gain()), append(whole, math.Round(60*p.Gain()))
		}
		ask("sign_flip", whole, SignFlip(ps)) // whole numbers, so that scipy sees ties as ties
		q := []float64{0, 0.5, 0.95, 1}[i%4]
		ask("quantile", append([]float64{q}, gains...), Quantile(q, gains))
	}

	input, _ := json.Marshal(cases)
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.Python(t), "testdata/oracle.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	var answers [][]float64
	if err != nil || json.Unmarshal(output, &answers) != nil || len(answers) != len(cases) {
		t.Fatalf("oracle: %v\n%s", err, &stderr)
	}
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) || b == 0 && math.Abs(a) < 1e-15 }
	for i, c := range cases {
		if !slices.EqualFunc(c.got, answers[i], near) {
			t.Errorf("%s%v = %v, scipy says %v", c.Name, c.Args, c.got, answers[i])
		}
	}
}

func TestRepeatsAddNoEvidence(t *testing.T) {
	once := pairs(5, 1, 20)
	var tenfold []Pair
	var scores []Score
	for _, p := range once {
		tenfold = append(tenfold, Pair{Score{10 * p.A.Passed, 10}, Score{10 * p.B.Passed, 10}})
		scores = append(scores, Score{10 * p.B.Passed, 10})
	}
	if SignFlip(once) != SignFlip(tenfold) || Difference(once) != Difference(tenfold) || Wilson(scores) != Wilson(tasks(19, 20)) {
		t.Error("ten identical repeats changed an interval or a p-value")
	}
}

// Each task favours one run at random, so any finding is a false one.
func TestFalseFindingsWithRepeats(t *testing.T) {
	const trials = 2000
	rng := rand.New(rand.NewPCG(3, 4))
	var found, missed, outside int
	for range trials {
		draw := func() Score {
			s, chance := Score{Tried: 1 + rng.IntN(9)}, []float64{0.05, 0.95}[rng.IntN(2)]
			for range s.Tried {
				if rng.Float64() < chance {
					s.Passed++
				}
			}
			return s
		}
		ps, scores := make([]Pair, 30), make([]Score, 30)
		for i := range ps {
			scores[i] = draw()
			ps[i] = Pair{scores[i], draw()}
		}
		if SignFlip(ps) < 0.05 {
			found++
		}
		if d := Difference(ps); d.Low > 0 || d.High < 0 {
			missed++
		}
		if w := Wilson(scores); w.Low > 0.5 || w.High < 0.5 {
			outside++
		}
	}
	if max(found, missed, outside) > trials*65/1000 {
		t.Errorf("of %d trials, %d found a difference, and %d and %d intervals missed the truth; want about 5%%", trials, found, missed, outside)
	}
}

func TestHolm(t *testing.T) {
	const want = "map[0.005:0.030 0.010:0.050 0.030:0.120 0.040:0.120 0.600:1.000 0.900:1.000]"
	if got := fmt.Sprintf("%.3f", Holm([]float64{0.01, 0.04, 0.03, 0.005, 0.6, 0.9})); got != want {
		t.Error(got)
	}
	if got := Holm([]float64{0.125, 0.5, 0.125})[0.125]; got != 0.375 {
		t.Errorf("equal p-values became %v", got)
	}
}

func Example() {
	rate := Wilson(tasks(140, 164))
	fmt.Printf("%.3f (%.3f to %.3f)\n", rate.Value, rate.Low, rate.High)
	fmt.Printf("p = %.4f\n", SignFlip(pairs(12, 5, 100)))
	// Output:
	// 0.854 (0.791 to 0.900)
	// p = 0.1435
}
