package sandbox

import "time"

// Progress says how far the pull of an image has come. The totals can grow.
type Progress struct {
	Image               string
	Layers, TotalLayers int
	// Bytes and TotalBytes are 0 where the engine does not tell, as Docker does not.
	Bytes, TotalBytes int64
	// Pause, if it is not 0, says that the registry's rate limit has stopped the
	// pull, which is tried again after so long. The counts are then 0.
	Pause time.Duration
}
