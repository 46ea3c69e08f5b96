package trino

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/lakeprof/lakeprof/engine"
)

var errSketch = errors.New("the server's sketch has an unknown layout")

// The first byte of a HyperLogLog names its layout. The second is the number of index bits.
const (
	sparseLayout = 2
	denseLayout  = 3
)

// parseHyperLogLog reads the registers of Trino's HyperLogLog type.
func parseHyperLogLog(data []byte) ([]uint8, error) {
	if len(data) < 4 || data[1] < 4 || data[1] > 16 {
		return nil, errSketch
	}
	switch indexBits := int(data[1]); data[0] {
	case sparseLayout:
		return parseSparse(indexBits, data[4:])
	case denseLayout:
		return parseDense(indexBits, data[2], data[3:])
	default:
		return nil, errSketch
	}
}

// parseSparse reads entries that hold a hash's first 26 bits and then, in 6 bits,
// the number of zeros that follow them.
func parseSparse(indexBits int, entries []byte) ([]uint8, error) {
	const prefixBits, zerosMask = 26, 1<<6 - 1
	if len(entries)%4 != 0 {
		return nil, errSketch
	}
	registers := make([]uint8, 1<<indexBits)
	for chunk := range slices.Chunk(entries, 4) {
		entry := binary.LittleEndian.Uint32(chunk)
		zeros := bits.LeadingZeros32(entry << indexBits)
		if zeros >= prefixBits-indexBits {
			zeros = prefixBits - indexBits + int(entry&zerosMask)
		}
		bucket := entry >> (32 - indexBits)
		registers[bucket] = max(registers[bucket], uint8(zeros+1))
	}
	return registers, nil
}

// parseDense reads 4 bits above the baseline for each bucket, then the buckets that need more.
func parseDense(indexBits int, baseline uint8, data []byte) ([]uint8, error) {
	registers := make([]uint8, 1<<indexBits)
	if len(data) < len(registers)/2+2 {
		return nil, errSketch
	}
	for i, pair := range data[:len(registers)/2] {
		registers[2*i], registers[2*i+1] = baseline+pair>>4, baseline+pair&0xF
	}
	data = data[len(registers)/2:]
	overflows := int(binary.LittleEndian.Uint16(data))
	if data = data[2:]; len(data) != 3*overflows {
		return nil, errSketch
	}
	for i := range overflows {
		bucket := int(binary.LittleEndian.Uint16(data[2*i:]))
		if bucket >= len(registers) {
			return nil, errSketch
		}
		registers[bucket] += data[2*overflows+i]
	}
	return registers, nil
}

// parseTDigest reads Trino's tdigest type: a zero, the minimum, maximum, compression
// and total weight, the number of centroids, their means, and their weights.
func parseTDigest(data []byte) (*engine.Digest, error) {
	const header = 1 + 4*8 + 4
	if len(data) < header || data[0] != 0 {
		return nil, errSketch
	}
	double := func(offset int) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(data[offset:])) }
	count := int(binary.LittleEndian.Uint32(data[header-4:]))
	if len(data) != header+16*count {
		return nil, errSketch
	}
	if count == 0 {
		return &engine.Digest{}, nil
	}
	type centroid struct{ mean, weight float64 }
	centroids, total := make([]centroid, count), 0.0
	for i := range centroids {
		centroids[i] = centroid{double(header + 8*i), double(header + 8*(count+i))}
		total += centroids[i].weight
	}
	lowest, highest := double(1), double(9)
	// No comparison with NaN holds.
	if !(lowest <= highest && total <= math.MaxInt64) || math.IsInf(highest-lowest, 0) ||
		slices.ContainsFunc(centroids, func(c centroid) bool { return math.IsNaN(c.mean) || c.weight < 1 || c.weight != math.Trunc(c.weight) }) {
		return nil, errSketch
	}
	slices.SortFunc(centroids, func(a, b centroid) int { return cmp.Compare(a.mean, b.mean) })

	knots, before := []engine.Knot{{Value: lowest}}, 0.0
	for i, c := range centroids {
		mean := min(max(c.mean, lowest), highest)
		// A single number, or a run of equal ones, is a step. Any other centroid is spread around its mean.
		if c.weight == 1 || mean == lowest || mean == highest ||
			i > 0 && centroids[i-1].mean == c.mean || i+1 < count && centroids[i+1].mean == c.mean {
			knots = append(knots, engine.Knot{Value: mean, Rank: before / total}, engine.Knot{Value: mean, Rank: (before + c.weight) / total})
		} else {
			knots = append(knots, engine.Knot{Value: mean, Rank: (before + c.weight/2) / total})
		}
		before += c.weight
	}
	return &engine.Digest{Knots: slices.Compact(append(knots, engine.Knot{Value: highest, Rank: 1}))}, nil
}
