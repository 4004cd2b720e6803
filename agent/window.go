package agent

import (
	"cmp"
	"errors"
	"math"
	"regexp"

	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
)

// A window decides how much of the history a request holds. It only ever
// shortens, and does so in strides, so that between two strides each request
// starts with the one before it, which providers cache.
//
// What it learns of the model makes it shorten, and never makes it give up: sizes are
// estimates and a catalogue may be wrong, so only the provider can say that a request
// is too long.
type window struct {
	view
	estimator

	context    int  // the most input that the model takes, if the provider has said
	guess      int  // the input that should pass, after an overflow that context does not explain
	images     int  // the most images that the model takes, if it has refused more
	imageBytes int  // a size of all images together that the server has refused
	shared     bool // the server counts the bound on the reply against the context
	shortReply bool // replies are bounded by loop.SafeReplyTokens, to fit the context
}

// learn takes note of the reply to req.
func (w *window) learn(req provider.Request, reply provider.Reply) {
	w.context = cmp.Or(reply.ContextTokens, w.context)
	if reply.Attempts == 1 && !reply.Usage.Estimated && reply.Usage.Input > w.context {
		w.context = 0 // the model has just taken more
	}
	w.images = cmp.Or(reply.MaxImages, w.images)
	w.estimator.learn(req, reply)
}

// These match how servers refuse the number of a request's images, which our own clients
// deal with themselves, and its bytes.
var (
	tooManyImages = regexp.MustCompile(`(?i)too many images|at most \d+ image|number of images`)
	tooManyBytes  = regexp.MustCompile(`(?i)(entity|payload|content) too large|request exceeds the maximum`)
)

// retreat takes note that req, of the given size, has failed with err. It reports
// whether a smaller request may pass.
func (w *window) retreat(req provider.Request, size provider.Usage, reply provider.Reply, err error) bool {
	overflow := errors.Is(err, provider.ErrOverflow)
	refused := overflow || errors.Is(err, provider.ErrBadRequest)
	// Neither of these says anything of the room for text.
	if n := imagesIn(req); refused && n > 1 && tooManyImages.MatchString(err.Error()) {
		w.images = n - 1
		return true
	} else if refused && n > 0 && tooManyBytes.MatchString(err.Error()) {
		w.imageBytes = imageBytesIn(req)
		return true
	}
	if !overflow {
		return false
	}
	before := w.context
	w.context = cmp.Or(reply.ContextTokens, w.context)
	if w.context != before && size.Input > w.context {
		return true // to know the context is enough
	}
	if w.context > 0 && !w.shared && size.Input+size.Output > w.context {
		w.shared = true
		return true
	}
	// First the reply gives way. If that is not enough, the history was the cause.
	w.shortReply = size.Output > loop.SafeReplyTokens
	if !w.shortReply {
		w.guess = max(size.Input*3/4, 1)
	}
	return true
}

func imagesIn(req provider.Request) (n int) {
	for _, m := range req.Messages {
		n += len(m.Images)
	}
	return n
}

func imageBytesIn(req provider.Request) (n int) {
	for _, m := range req.Messages {
		for _, image := range m.Images {
			n += len(image.Data)
		}
	}
	return n
}

// room returns the most input that a request should have.
func (w *window) room() int { return min(cmp.Or(w.context, math.MaxInt), cmp.Or(w.guess, math.MaxInt)) }

// crowded reports whether the model would refuse the images of req, taken so many times.
func (w *window) crowded(req provider.Request, times int) bool {
	return times*imagesIn(req) > min(cmp.Or(w.images, math.MaxInt), picture.PerRequest) || times*imageBytesIn(req) >= cmp.Or(w.imageBytes, math.MaxInt)
}

// squeezes reports whether input leaves too little of the context for a reply of up
// to output tokens. Where the two share 4,096, a quarter is kept for the reply.
func (w *window) squeezes(input, output int) bool {
	return w.context > 0 && input > w.context-min(output, w.context/4)
}

// leastReply is the bound on a reply beside an input that seems to fill the context.
const leastReply = 256

// replyTokens lowers output to what a request of input tokens may ask for.
func (w *window) replyTokens(input, output int) int {
	if w.shortReply {
		output = min(output, loop.SafeReplyTokens)
	}
	if w.shared && w.context > 0 {
		output = min(output, max(w.context-input, leastReply))
	}
	return output
}

// recentSteps are spared when history is first shortened.
const recentSteps = 3

// The strides below take steps, which end with the step that is about to be made, and
// report whether there was anything left to shorten.

// shortenOld takes the next stride that spares the task and the last step: old
// observations' images, then their text, then old steps.
func (v *view) shortenOld(steps []Step) bool {
	switch n := len(steps) - 1; {
	case v.hideOldImages(steps):
	case v.short < n-recentSteps:
		v.short = n - recentSteps
	case v.short < n-1:
		v.short = n - 1
	case v.dropped < n-1:
		v.dropped += (n - v.dropped) / 2
	default:
		return false
	}
	return true
}

// shorten takes the next stride of all. After the old steps come the last observation's
// images, then its text, and at last the user's images.
func (v *view) shorten(steps []Step) bool {
	given, observed := countImages(steps)
	if v.shortenOld(steps) || hideHalf(&v.hiddenObserved, observed) {
		return true
	}
	if n := len(steps) - 1; v.short < n {
		v.short = n
		return true
	}
	return hideHalf(&v.hiddenGiven, given)
}

// hideImages takes the next of the strides that leave images out.
func (v *view) hideImages(steps []Step) bool {
	given, observed := countImages(steps)
	return v.hideOldImages(steps) || hideHalf(&v.hiddenObserved, observed) || hideHalf(&v.hiddenGiven, given)
}

// hideOldImages leaves out the images of all observations but the recent ones, or else
// of all but the last.
func (v *view) hideOldImages(steps []Step) bool {
	for _, spared := range []int{recentSteps, 1} {
		if _, old := countImages(steps[:max(len(steps)-1-spared, 0)]); v.hiddenObserved < old {
			v.hiddenObserved = old
			return true
		}
	}
	return false
}

// hideHalf leaves out the older half of those images among all that are still shown.
func hideHalf(hidden *int, all int) bool {
	shown := all - *hidden
	*hidden += min(max(shown/2, 1), shown)
	return shown > 0
}
