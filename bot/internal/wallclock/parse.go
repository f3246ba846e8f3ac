package wallclock

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const examples = "Type it like “until 12:00”, “tomorrow 9am” or “from 20:00 until 08:00 weekdays”."

var (
	timeShape = regexp.MustCompile(`^([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)?([ap]m)?$`)
	dateShape = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)
)

// Introduces reports whether a word, in lower case, announces a time and is none itself.
func Introduces(word string) bool {
	return slices.Contains([]string{"at", "from", "until", "till", "on", "every"}, word)
}

// Begins reports whether the times of a command can begin with the word, which is in lower case.
func Begins(word string) bool {
	_, _, isDays := readDays(strings.TrimSuffix(word, ","))
	shape := timeShape.FindStringSubmatch(word)
	isTime := shape != nil && shape[2]+shape[4] != "" || word == "noon" || word == "midnight"
	return Introduces(word) || isDays || isTime || isDate(word)
}

func isDate(word string) bool {
	return word == today || word == tomorrow || dateShape.MatchString(word)
}

// parser fills in a When, word by word.
type parser struct {
	When
	// moment is the one that times and days now belong to.
	moment *Moment
	// every makes the next day repeat. Weekly does that for the start's.
	every, weekly bool
}

// Parse reads the words of a command that are about its times. Its error is an [*Error].
func Parse(words []string) (When, error) {
	var p parser
	p.moment = &p.From
	joined := joinParts(words)
	for _, word := range joined {
		if err := p.read(word); err != nil {
			return When{}, err
		}
	}
	if last := strings.ToLower(joined[len(joined)-1]); Introduces(last) || last == "to" {
		return When{}, refuse(examples, "The time is missing after “%s”.", last)
	}
	if weekday, named := readWeekday(p.From.Day); p.weekly && named {
		p.Repeat, p.From.Day = p.Repeat|1<<weekday, ""
	} else if p.weekly {
		return When{}, refuse("Name the day, as in “every monday 09:00”.", "“weekly” does not say on which day.")
	}
	return p.When, p.Validate()
}

// joinParts makes one word of "9 am", of "mon, wed and fri" and of "mon to fri".
func joinParts(words []string) []string {
	joined := []string{""}
	for i := 0; i < len(words); i++ {
		last, word := &joined[len(joined)-1], strings.ToLower(strings.Trim(words[i], ","))
		_, _, afterDays := readDays(strings.ToLower(*last))
		_, _, isDays := readDays(word)
		beforeDays := false
		if i+1 < len(words) {
			_, _, beforeDays = readDays(strings.ToLower(strings.Trim(words[i+1], ",")))
		}
		switch {
		case word == "", word == "and" && afterDays && beforeDays:
		case word == "to" && afterDays && beforeDays:
			i++
			*last += "-" + strings.Trim(words[i], ",")
		case (word == "am" || word == "pm") && timeShape.MatchString(*last):
			*last += word
		case isDays && afterDays:
			*last += "," + word
		default:
			joined = append(joined, strings.Trim(words[i], ","))
		}
	}
	return joined
}

func (p *parser) read(typed string) (err error) {
	word := strings.ToLower(typed)
	days, repeats, isDays := readDays(word)
	switch {
	case word == "", word == "at", word == "on":
	case word == "from":
		p.moment = &p.From
	case word == "until", word == "till", word == "to":
		p.moment = &p.Until
	case word == "every":
		p.every = true
	case word == "weekly":
		p.weekly = true
	case p.every && (word == "day" || word == "night"):
		p.Repeat, p.every = Daily, false
	case isDays && (repeats || p.every):
		p.Repeat, p.every = p.Repeat|days, false
	case isDays:
		weekday, _ := readWeekday(word)
		return setOnce(&p.dayOwner().Day, strings.ToLower(weekday.String()))
	case isDate(word):
		return setOnce(&p.dayOwner().Day, word)
	case timeShape.MatchString(word), word == "noon", word == "midnight":
		clock, err := readTime(word)
		if err != nil {
			return err
		}
		return setOnce(&p.moment.Time, clock)
	case p.Zone == "":
		p.Zone, err = readZone(typed)
	default:
		err = notUnderstood(typed)
	}
	return err
}

// dayOwner returns the moment that a day belongs to. In "from 08:30 until 12:00 tomorrow" it is the start, if that much fits one day.
func (p *parser) dayOwner() *Moment {
	if p.From.Day == "" && p.From.Time != "" && p.Until.Day == "" && p.From.Time < p.Until.Time {
		return &p.From
	}
	return p.moment
}

func setOnce(field *string, value string) error {
	if *field != "" {
		return refuse(examples, "“%s” and “%s” cannot both be meant.", *field, value)
	}
	*field = value
	return nil
}

func notUnderstood(word string) error {
	return refuse(examples, "I don’t understand “%s” as a time.", word)
}

// readTime returns a time of day as "08:30". With minutes and no am or pm, it is on the 24-hour clock.
func readTime(word string) (string, error) {
	if clock, named := map[string]string{"noon": "12:00", "midnight": "00:00"}[word]; named {
		return clock, nil
	}
	parts := timeShape.FindStringSubmatch(word)
	hour, _ := strconv.Atoi(parts[1])                // it has the shape of one
	minute, _ := strconv.Atoi(cmp.Or(parts[2], "0")) // so has this
	second, _ := strconv.Atoi(cmp.Or(parts[3], "0")) // and this
	switch half := parts[4]; {
	case hour > 23 || minute > 59 || second > 59 || half != "" && (hour == 0 || hour > 12):
		return "", refuse("Use 00:00 to 23:59, or a time such as 9am or 6:30pm.", "A day has no “%s”.", word)
	case half == "" && parts[2] == "" && hour >= 1 && hour <= 12:
		return "", refuse("Type the one you mean.", "“%s” could be %02d:00 or %02d:00.", word, hour%12, hour%12+12)
	case half == "am":
		hour %= 12
	case half == "pm":
		hour = hour%12 + 12
	}
	return clockOf(time.Date(0, 0, 0, hour, minute, second, 0, time.UTC)), nil
}

// readWeekday takes a day's name, or its first three letters or more.
func readWeekday(word string) (time.Weekday, bool) {
	for weekday := range time.Weekday(7) {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(weekday.String()), word) {
			return weekday, true
		}
	}
	return 0, false
}

// readDays takes "friday", and what repeats: "fridays", "mon,wed", "mon-fri", "weekdays", "weekends" or "daily".
func readDays(word string) (days Days, repeats, ok bool) {
	if weekday, one := readWeekday(word); one {
		return 1 << weekday, false, true
	}
	sets := map[string]Days{"daily": Daily, "weekdays": Weekdays, "weekday": Weekdays, "weekends": Weekends}
	for part := range strings.SplitSeq(word, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstKnown := readWeekday(strings.TrimSuffix(from, "s"))
		last, lastKnown := readWeekday(strings.TrimSuffix(to, "s"))
		switch {
		case sets[part] != 0:
			days |= sets[part]
		case !firstKnown || !lastKnown:
			return 0, false, false
		default:
			for i := range (last-first+7)%7 + 1 {
				days |= 1 << ((first + i) % 7)
			}
		}
	}
	return days, true, true
}

// Validate refuses words that cannot mean a time on any date. It also holds a When from a button to what can be typed.
func (w When) Validate() error {
	for _, moment := range []Moment{w.From, w.Until} {
		if err := moment.validate(); err != nil {
			return err
		}
	}
	_, endsOnWeekday := readWeekday(w.Until.Day)
	switch {
	case w.Repeat > Daily, !w.IsZero() && !w.Starts() && !w.Ends():
		return refuse(examples, "The time of day is missing.")
	case w.Repeat == 0:
	case !w.Starts():
		return refuse("Add one, as in “from 20:00 until 08:00 weekdays”.", "What repeats needs a start.")
	case w.From.Day != "":
		return refuse("Keep the one you mean.", "It cannot be both “%s” and “%s”.", w.From.Day, w.Repeat)
	case w.Until.Day != "" && (!endsOnWeekday || w.Repeat&(w.Repeat-1) != 0):
		return refuse("Leave that day out, or start on one day, as in “every friday 20:00 until monday 08:00”.",
			"What runs %s cannot always end “%s”.", w.Repeat, w.Until)
	}
	if w.Zone == "" {
		return nil
	}
	_, err := loadZone(w.Zone)
	return err
}

func (m Moment) validate() error {
	_, isWeekday := readWeekday(m.Day)
	_, dateErr := time.Parse(time.DateOnly, m.Day)
	_, timeErr := parseClock(m.Time)
	switch {
	case m == Moment{}:
	case m.Time == "":
		return refuse(fmt.Sprintf("Add one, as in “%s 09:00”.", m.Day), "“%s” has no time of day.", m.Day)
	case timeErr != nil:
		return notUnderstood(m.Time)
	case m.Day != "" && m.Day != today && m.Day != tomorrow && !isWeekday && dateErr != nil:
		return refuse("Type the year, the month and the day, as in 2027-03-28.", "There is no date “%s”.", m.Day)
	}
	return nil
}
