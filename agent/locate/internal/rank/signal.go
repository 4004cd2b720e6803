package rank

// A signal is one kind of evidence about a symbol, mostly between 0 and 1. Its
// value is its place in [signals].
type signal int

// A signalInfo says what a signal means and what it counts for.
type signalInfo struct {
	reason string  // in words, for a hit's reasons
	belief float64 // the weight that it is believed to deserve before any fitting
	fitted weights
}

// weights holds a signal's weight in the formulas Hybrid, Graph and Text.
type weights [3]float64

// signals is filled by the declarations below, in their order, and never changes after.
var signals []signalInfo

func define(reason string, belief float64, fitted weights) signal {
	signals = append(signals, signalInfo{reason, belief, fitted})
	return signal(len(signals) - 1)
}

// The signals, in five groups. [Formula.uses] and [Ranking.Why] tell the groups by
// their order. The program in ../fit rewrites the weights, and the next line, in place.
// Fitted to 191 tasks of django/django,sympy/sympy.
var (
	// What the words have in common with the code.
	body          = define(sharesWords, 0.5, weights{0.92, 0.00, 0.94})
	bodyTitle     = define(sharesWords, 0.5, weights{0.82, 0.00, 0.77})
	bodyProse     = define(sharesWords, 0.5, weights{0.62, 0.00, 0.61})
	bodyRare      = define(sharesWords, 0.5, weights{0.79, 0.00, 0.76})
	code          = define(sharesWords, 0.5, weights{0.98, 0.00, 1.04})
	codeProse     = define(sharesWords, 0.5, weights{0.75, 0.00, 0.86})
	codeNames     = define(sharesWords, 0.5, weights{0.53, 0.00, 0.49})
	nameTitle     = define("its name matches the issue", 0.5, weights{1.06, 0.00, 1.07})
	nameProse     = define("its name matches the issue", 0.5, weights{1.22, 0.00, 1.29})
	classBest     = define("", 0.3, weights{0.84, 0.00, 0.84})
	fileBest      = define("its file matches the issue", 0.5, weights{0.75, 0.00, 0.84})
	fileTitle     = define("its file matches the issue", 0.5, weights{1.02, 0.00, 1.14})
	fileProse     = define("its file matches the issue", 0.5, weights{0.78, 0.00, 0.83})
	fileNames     = define("its file matches the issue", 0.5, weights{0.49, 0.00, 0.61})
	fileRareTitle = define("its file matches the issue", 0.5, weights{1.49, 0.00, 1.49})
	fileRareProse = define("its file matches the issue", 0.5, weights{1.07, 0.00, 1.06})
	pathWords     = define("its path matches the issue", 0.5, weights{0.99, 0.00, 1.16})
	pathTitle     = define("its path matches the issue", 0.5, weights{0.46, 0.00, 0.56})

	// What the issue names or quotes.
	namedInTitle    = define("named in the issue", 1, weights{0.71, 2.58, 0.38})
	namedInProse    = define("named in the issue", 1, weights{0.55, 2.10, 0.39})
	namedInCode     = define("named in the issue", 0.5, weights{0.00, 0.51, 0.00})
	qualified       = define("named in the issue", 0.5, weights{0.69, 0.81, 0.62})
	handlesNamed    = define("its name ends in one from the issue", 1, weights{1.30, 2.61, 1.37})
	classNamed      = define("its class is named in the issue", 0.5, weights{0.40, 1.12, 0.35})
	fileOfNamed     = define("its file defines a name from the issue", 0.5, weights{0.17, 3.46, 0.29})
	moduleNamed     = define("its module is named in the issue", 1, weights{1.33, 1.95, 1.37})
	pathNamed       = define("its file is named in the issue", 2, weights{2.50, 3.22, 2.54})
	lineNamed       = define("the issue points at one of its lines", 2, weights{1.79, 1.92, 1.76})
	inTraceback     = define("in the traceback", 1.5, weights{1.61, 1.71, 1.72})
	fileInTraceback = define("its file is in the traceback", 0.5, weights{0.55, 1.53, 0.64})
	message         = define("holds a message that the issue quotes", 1.5, weights{1.35, 2.20, 1.41})
	quoted          = define("holds lines that the issue quotes", 1, weights{1.35, 2.00, 1.34})

	// Where the edges lead from what it names.
	usedByNamed     = define(usedBy, 0.3, weights{0.51, 1.34, 0.00})
	belowNamed      = define("two calls below what the issue names", 0.3, weights{0.31, 0.41, 0.00})
	inherited       = define("inherited by a class that the issue names", 0.3, weights{0.33, 0.29, 0.00})
	fileUsedByNamed = define("its file serves what the issue names", 0.3, weights{0.02, 2.20, 0.00})

	// Where they lead from the best matches of either kind.
	usedByMatch     = define(usedBy, 0.3, weights{0.28, 0.00, 0.00})
	belowMatch      = define("two calls below the best matches", 0.3, weights{0.43, 0.00, 0.00})
	fileUsedByMatch = define("its file serves the best matches", 0.5, weights{1.47, 0.00, 0.00})
	tested          = define("reached from tests that match the issue", 0.3, weights{0.56, 0.00, 0.00})
	importedByTest  = define("imported by tests that match the issue", 0.3, weights{0.66, 0.00, 0.00})

	// What the symbol is like, whatever the issue.
	length     = define("", 0.5, weights{0.73, 1.93, 0.63})
	branches   = define("", 1, weights{1.91, 2.39, 1.85})
	fileLength = define("", 0, weights{-0.12, -0.71, 0.05})
	isClass    = define("", -0.5, weights{-0.68, -0.28, -0.76})
	isModule   = define("", -0.5, weights{-0.64, -0.85, -0.59})
	isPrivate  = define("", 0, weights{0.27, 0.40, 0.35})
	users      = define("", 0, weights{-1.12, -1.04, 0.00})
)

// The reasons to which [Ranking.Why] adds details.
const (
	sharesWords = "shares words with the issue"
	usedBy      = "used by code that the issue points to"
)

// A Formula says which signals a ranking weighs.
type Formula int

// The formulas. All but Words have fitted weights.
const (
	Hybrid Formula = iota // everything
	Graph                 // names, and the edges from them
	Text                  // words and names
	Words                 // BM25 alone
)

// uses reports whether f weighs s. Text leaves out users, since that signal counts edges.
func (f Formula) uses(s signal) bool {
	switch f {
	case Graph:
		return namedInTitle <= s && s < usedByMatch || s >= length
	case Text:
		return s < usedByNamed || s >= length && s != users
	case Words:
		return s == body
	}
	return true
}

// Beliefs returns the weight that each signal is believed to deserve in f, and
// the signals that f uses. The weights of the others are zero.
func (f Formula) Beliefs() (beliefs []float64, used []int) {
	beliefs = make([]float64, len(signals))
	for i, s := range signals {
		if f.uses(signal(i)) {
			beliefs[i], used = s.belief, append(used, i)
		}
	}
	return beliefs, used
}
