package sizes

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The API server gives the figures of a LimitRange or a quota only in the text of its refusal.
var (
	limitRangeBound = regexp.MustCompile(`(maximum|minimum) (cpu|memory) usage per Container is ([0-9.]{1,20}[A-Za-z]{0,2})[,.]`)
	quotaFigures    = regexp.MustCompile(`, used: (\S+), limited: (\S+)$`)
	quotaFigure     = regexp.MustCompile(`(?:^|,)((?:requests\.|limits\.)?(?:cpu|memory))=([0-9.]{1,20}[A-Za-z]{0,2})\b`)
)

// KeepQOS changes the wanted values so that a pod that has the values now stays in its QoS class.
func KeepQOS(values corev1.ResourceList, class corev1.PodQOSClass, now corev1.ResourceList) {
	for _, name := range Resources() {
		value := Highest(name, values)
		if value == nil {
			continue
		}
		if class == corev1.PodQOSGuaranteed {
			Request(name).Set(values, value)
			Limit(name).Set(values, value)
			continue
		}
		// One limit a hair above its request keeps the pod Burstable.
		limit := Limit(name).In(Overlay(now, values))
		if limit == nil {
			continue
		}
		above := limit.DeepCopy()
		if name == corev1.ResourceCPU {
			above.Add(*resource.NewMilliQuantity(1, resource.DecimalSI))
		} else {
			above.Add(*resource.NewQuantity(mebibyte, resource.BinarySI))
		}
		Limit(name).Set(values, &above)
		return
	}
}

// FitLimitRange moves the wanted values within the bounds that the server's objection names.
func FitLimitRange(values corev1.ResourceList, objection string) {
	for _, match := range limitRangeBound.FindAllStringSubmatch(objection, -1) {
		bound, err := resource.ParseQuantity(match[3])
		if err != nil {
			continue
		}
		for _, field := range FieldsIn(values) {
			order := field.In(values).Cmp(bound)
			if string(field.Resource) == match[2] && (match[1] == "maximum" && order > 0 || match[1] == "minimum" && order < 0) {
				field.Set(values, &bound)
			}
		}
	}
}

// FitQuota lowers the wanted values so that the pods share what is left of the quota that the server's objection names.
func FitQuota(values, from corev1.ResourceList, objection string, pods int) {
	figures := quotaFigures.FindStringSubmatch(objection)
	if figures == nil {
		return
	}
	used, limited := parseQuotaFigures(figures[1]), parseQuotaFigures(figures[2])
	for _, field := range FieldsIn(limited) {
		if field.In(values) == nil || field.In(from) == nil || field.In(used) == nil {
			continue
		}
		share := max(field.In(limited).MilliValue()-field.In(used).MilliValue(), 0) / int64(pods)
		most := field.In(from).DeepCopy()
		if field.Resource == corev1.ResourceCPU {
			most.Add(*resource.NewMilliQuantity(share, resource.DecimalSI))
		} else {
			most.Add(*resource.NewQuantity(share/1000/mebibyte*mebibyte, resource.BinarySI))
		}
		// A limit that only followed its request follows it down again, and a request stays within its limit.
		request, limit := Request(field.Resource), Limit(field.Resource)
		if !field.IsLimit && limit.In(from) != nil && Match(corev1.ResourceList{limit.Key(): values[request.Key()]}, values, []Field{limit}) {
			delete(values, limit.Key())
		}
		if field.IsLimit && request.In(values) != nil && request.In(values).Cmp(most) > 0 {
			request.Set(values, &most)
		}
		if field.In(values).Cmp(most) > 0 {
			field.Set(values, &most)
		}
	}
}

func parseQuotaFigures(text string) corev1.ResourceList {
	figures := corev1.ResourceList{}
	for _, match := range quotaFigure.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if !strings.Contains(name, ".") {
			name = "requests." + name
		}
		if value, err := resource.ParseQuantity(match[2]); err == nil {
			figures[corev1.ResourceName(name)] = value
		}
	}
	return figures
}
