package report

import "math"

// A tick is a labelled place on an axis.
type tick struct {
	Value float64 `json:"value"`
	Label string  `json:"label"`
}

// ticks marks at most about n round values, which a log axis labels in the data's own units.
func (a axis) ticks(n int) []tick {
	if a.marks != nil {
		return a.marks
	}
	if !a.log {
		return roundTicks(a.span, n)
	}
	low, high := max(-300, a.low/math.Ln10), min(300, a.high/math.Ln10)
	if high-low < 1 {
		ticks := roundTicks(span{a.raw(a.low), a.raw(a.high)}, n)
		for i := range ticks {
			ticks[i].Value = math.Log(ticks[i].Value)
		}
		return ticks
	}
	leads := []float64{1}
	if room := float64(n) / (high - low); room >= 2.5 {
		leads = []float64{1, 2, 5}
	} else if room >= 1.7 || high-low < 2 {
		leads = []float64{1, 3}
	}
	var ticks []tick
	stride := max(1, math.Round((high-low)/float64(n)))
	for power := stride * math.Floor(low/stride); power <= high; power += stride {
		for _, lead := range leads {
			if v := lead * math.Pow10(int(power)); a.holds(math.Log(v)) {
				ticks = append(ticks, tick{Value: math.Log(v), Label: rounded(v, v)})
			}
		}
	}
	return ticks
}

// roundTicks marks multiples of 1, 2 or 5 times a power of ten: at most about n, fewer if their labels are long.
func roundTicks(s span, n int) []tick {
	if !(s.width() > 0) {
		return nil
	}
	if letters := len(rounded(max(-s.low, s.high), s.width()/float64(n))); letters > 6 {
		n = max(2, n*6/letters)
	}
	var ticks []tick
	power := math.Pow10(int(math.Floor(math.Log10(s.width() / float64(n)))))
	for _, lead := range []float64{20, 10, 5, 2, 1} {
		step := lead * power
		if s.width()/step > float64(n) && len(ticks) >= 2 {
			break
		}
		first := math.Ceil(s.low / step)
		ticks = nil
		for i := range int(math.Floor(s.high/step)-first) + 1 {
			v := (first + float64(i)) * step
			ticks = append(ticks, tick{Value: v, Label: rounded(v, step)})
		}
	}
	return ticks
}

// title is the axis's name with its scale.
func (a axis) title() string { return a.name + either(a.log, " (log scale)", "") }
