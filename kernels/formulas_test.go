package kernels_test

import (
	"math"
	"slices"
)

// The kernels' formulas in float64, on matrices in row-major order.

func each(n int, f func(i int) float64) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

func total(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum
}

func prefixSums(x []float64) []float64 {
	sum := 0.0
	return each(len(x), func(i int) float64 {
		sum += x[i]
		return sum
	})
}

func byRow(x []float64, cols int, f func(row []float64) []float64) []float64 {
	var out []float64
	for row := range slices.Chunk(x, cols) {
		out = append(out, f(row)...)
	}
	return out
}

func softmax(row []float64) []float64 {
	e := each(len(row), func(i int) float64 { return math.Exp(row[i]) })
	sum := total(e)
	return each(len(row), func(i int) float64 { return e[i] / sum })
}

func layernorm(row, weight, bias []float64) []float64 {
	n := len(row)
	mean := total(row) / float64(n)
	variance := total(each(n, func(i int) float64 { return (row[i] - mean) * (row[i] - mean) })) / float64(n)
	return each(n, func(i int) float64 { return (row[i]-mean)/math.Sqrt(variance+1e-5)*weight[i] + bias[i] })
}

func rmsnorm(row, weight []float64) []float64 {
	n := len(row)
	mean := total(each(n, func(i int) float64 { return row[i] * row[i] })) / float64(n)
	return each(n, func(i int) float64 { return row[i] / math.Sqrt(mean+1e-6) * weight[i] })
}

// dequantize returns the weights of words that hold eight each, the first in the lowest bits.
func dequantize(packed, scales []float64, group int) []float64 {
	return each(8*len(packed), func(i int) float64 { return float64(int64(packed[i/8])>>(i%8*4)&15-8) * scales[i/group] })
}

func transpose(x []float64, rows, cols int) []float64 {
	return each(len(x), func(i int) float64 { return x[i%rows*cols+i/rows] })
}

// histogram bins as histc does, in single precision.
func histogram(x []float64, bins int, low, high float64) []float64 {
	counts := make([]float64, bins)
	for _, v := range x {
		if low <= v && v <= high {
			counts[min(bins-1, int(float64(float32(v-low))*float64(bins)/(high-low)))]++
		}
	}
	return counts
}

func matmul(a, b []float64, m, n, k int) []float64 {
	return each(m*n, func(i int) float64 {
		return total(each(k, func(j int) float64 { return a[i/n*k+j] * b[j*n+i%n] }))
	})
}

func conv5x5(x, taps []float64, rows, cols int) []float64 {
	return each(len(x), func(at int) float64 {
		return total(each(25, func(t int) float64 {
			i, j := at/cols+t/5-2, at%cols+t%5-2
			if i < 0 || i >= rows || j < 0 || j >= cols {
				return 0
			}
			return taps[t] * x[i*cols+j]
		}))
	})
}

func attention(q, k, v []float64, seq, depth int) []float64 {
	var out []float64
	for first := 0; first < len(q); first += seq * depth {
		end := first + seq*depth
		scores := matmul(q[first:end], transpose(k[first:end], seq, depth), seq, seq, depth)
		scaled := each(len(scores), func(i int) float64 { return scores[i] / math.Sqrt(float64(depth)) })
		out = append(out, matmul(byRow(scaled, seq, softmax), v[first:end], seq, depth, seq)...)
	}
	return out
}
