package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Quota draws a page of a namespace's limits, which come fullest first.
func Quota(s view.Scene, request command.Read, limits []actions.QuotaLimit) view.Message {
	sheet, namespace := s.NewSheet(), request.Target.Namespace
	switch {
	case len(limits) == 0:
		sheet.Line(view.Code(namespace) + " has no quota")
	case limits[0].Share() >= 1:
		sheet.Line(view.Code(namespace) + " has used up its quota of " + view.Code(string(limits[0].Resource)))
	default:
		sheet.Line(view.Code(namespace) + " has " + view.Escape(words.Count(len(limits), "quota limit")))
	}
	severalQuotas := slices.ContainsFunc(limits, func(limit actions.QuotaLimit) bool { return limit.Quota != limits[0].Quota })
	shown, pager, position := page(limits, 6, request)
	for _, limit := range shown {
		sheet.Line(limitLine(limit))
		var notes []view.Markup
		if limit.Scoped {
			notes = append(notes, "Quota "+view.Code(limit.Quota)+", for some pods only")
		} else if severalQuotas {
			notes = append(notes, "Quota "+view.Code(limit.Quota))
		}
		sheet.Note(append(notes, largestUsers(limit))...)
	}
	sheet.Buttons(pager...)
	sheet.Footer(request.Target, position)
	return sheet.Finish("Quota of " + namespace)
}

func limitLine(limit actions.QuotaLimit) view.Markup {
	name, hard := view.Code(string(limit.Resource)), quotaAmount(limit.Resource, limit.Hard)
	switch share := limit.Share(); {
	case !limit.Counted:
		return view.MarkAsk + " " + name + view.Escape(" is limited to "+hard+"; Kubernetes has not counted its use yet")
	case limit.Hard.IsZero() && share == 0:
		return view.MarkOver + " " + name + " none allowed"
	case limit.Hard.IsZero():
		return view.MarkBad + " " + name + view.Escape(" "+quotaAmount(limit.Resource, limit.Used)+", with none allowed")
	default:
		mark := view.Markup(view.MarkGood)
		if share >= 1 {
			mark = view.MarkBad
		} else if share >= nearLimit {
			mark = view.MarkWarning
		}
		used := quotaAmount(limit.Resource, limit.Used)
		return mark + " " + name + view.Escape(fmt.Sprintf(" %s of %s (%.0f%%)", used, hard, math.Floor(100*share+1e-9)))
	}
}

func largestUsers(limit actions.QuotaLimit) view.Markup {
	var users []view.Markup
	for _, user := range limit.Users {
		users = append(users, view.Code(user.Name)+" "+view.Escape(quotaAmount(limit.Resource, user.Amount)))
	}
	if len(users) == 0 {
		return ""
	}
	return "Largest: " + words.Join(", ", users...)
}

// quotaAmount rounds a sum of bytes in mixed units, which Kubernetes gives as a bare number.
func quotaAmount(name corev1.ResourceName, amount resource.Quantity) string {
	const longest = len("123456Mi")
	isBytes := strings.HasSuffix(string(name), "memory") || strings.HasSuffix(string(name), "storage")
	if text := amount.String(); !isBytes || len(text) <= longest {
		return text
	}
	return gauge{name: corev1.ResourceMemory}.amount(amount)
}
