package words

import (
	"fmt"
	"strings"
	"time"
)

// ExactSpan is as in "1 h 30 min". It is empty for less than a second.
func ExactSpan(d time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}} {
		if count := d / unit.size; count > 0 {
			parts, d = append(parts, fmt.Sprintf("%d %s", count, unit.name)), d%unit.size
		}
	}
	return strings.Join(parts, " ")
}
