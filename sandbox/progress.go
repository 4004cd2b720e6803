package sandbox

// Progress says how far the pull of an image has come. The totals can grow.
type Progress struct {
	Image               string
	Layers, TotalLayers int
	// Bytes and TotalBytes are 0 where the engine does not tell, as Docker does not.
	Bytes, TotalBytes int64
}
