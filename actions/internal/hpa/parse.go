package hpa

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const (
	maxManifestBytes = 16 << 10
	// maxManifestDepth is twice as deep as any valid spec.
	maxManifestDepth = 20
)

// quantityFields are the fields of a spec that take a quantity.
var quantityFields = []string{"value", "averageValue", "tolerance"}

// metricQuantity bounds the exponent, as a huge one stalls the quantity parser.
var metricQuantity = regexp.MustCompile(`^-?[0-9]{1,18}(\.[0-9]{1,9})?([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]{1,2})?$`)

// ParseSpec reads a spec from YAML that a person typed. It refuses unknown, repeated and wrongly capitalised fields.
func ParseSpec(text string) (autoscalingv2.HorizontalPodAutoscalerSpec, error) {
	var spec autoscalingv2.HorizontalPodAutoscalerSpec
	if len(text) > maxManifestBytes {
		return spec, fmt.Errorf("it has %d bytes, and the limit is %d", len(text), maxManifestBytes)
	}
	// A tree of nodes expands no alias, so it is safe to look at first.
	var document yamlv3.Node
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return spec, errors.New("it is empty")
	} else if err != nil {
		return spec, err
	}
	if err := decoder.Decode(new(yamlv3.Node)); !errors.Is(err, io.EOF) {
		return spec, errors.New("it holds more than one document")
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yamlv3.MappingNode {
		return spec, errors.New("it must be the spec's fields, such as “maxReplicas: 10”")
	}
	if err := checkManifestNode(document.Content[0], "", 0); err != nil {
		return spec, err
	}
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return spec, err
	}
	faults, err := strictjson.UnmarshalStrict(encoded, &spec)
	return spec, errors.Join(append(faults, err)...)
}

// checkManifestNode checks the node that is the value of field.
func checkManifestNode(node *yamlv3.Node, field string, depth int) error {
	switch {
	case depth > maxManifestDepth:
		return fmt.Errorf("line %d is nested more than %d deep", node.Line, maxManifestDepth)
	case node.Kind == yamlv3.AliasNode || node.Anchor != "" || node.Style&yamlv3.TaggedStyle != 0 || node.Tag == "!!merge":
		return fmt.Errorf("line %d has an anchor, alias, merge or tag, and only plain values are accepted", node.Line)
	case node.Kind == yamlv3.ScalarNode && slices.Contains(quantityFields, field) && !metricQuantity.MatchString(node.Value):
		return fmt.Errorf("line %d: %s must be a quantity, such as 30, 500m or 1Gi", node.Line, field)
	}
	for i, child := range node.Content {
		// A mapping alternates keys and values. The keys of labels are not fields.
		key := ""
		if node.Kind == yamlv3.MappingNode && i%2 == 1 && field != "matchLabels" {
			key = node.Content[i-1].Value
		}
		if err := checkManifestNode(child, key, depth+1); err != nil {
			return err
		}
	}
	return nil
}
