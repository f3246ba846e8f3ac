package node

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The annotations that steer a pod. The package comment describes them.
const (
	ExitCode       = prefix + "exit-code"
	OOMKill        = prefix + "oom-kill"
	LivenessFails  = prefix + "liveness-fails"
	RunFor         = prefix + "run-for"
	Exits          = prefix + "exits"
	CommandMissing = prefix + "command-missing"
	StrayWarnings  = prefix + "stray-warnings"
	GateLag        = prefix + "gate-lag"
	LogRepeat      = prefix + "log-repeat"
	TimedLog       = prefix + "timed-log"
	LogRefusal     = prefix + "log-refusal"
	ImageMissing   = prefix + "image-missing"
	NeverReady     = prefix + "never-ready"
	ReadyAfter     = prefix + "ready-after"
	StopAfter      = prefix + "stop-after"
	MemoryInUse    = prefix + "memory-in-use"
	CPUDemand      = prefix + "cpu-demand"
	Log            = prefix + "log"
	Container      = prefix + "container"
	TotalCPUDemand = prefix + "total-cpu-demand"

	prefix = "sandbox.deckhand.dev/"
)

const never = time.Duration(math.MaxInt64)

// behavior is what one container has been told to do.
type behavior struct {
	exitCode     *int32
	oomKill      bool
	imageMissing bool
	neverReady   bool
	readyAfter   time.Duration
	stopAfter    time.Duration
	memoryInUse  *resource.Quantity
	cpuDemand    *resource.Quantity

	livenessFails  bool
	commandMissing bool
	runFor         time.Duration
	exits          uint64 // how many of its runs end as told
	strayWarnings  bool
	gateLag        time.Duration

	log        string
	logRepeat  uint64
	timedLog   []logLine
	logRefusal http.HandlerFunc
}

// subject names the container that a pod's annotations are about.
func subject(pod *corev1.Pod) string {
	if name := pod.Annotations[Container]; name != "" {
		return name
	}
	return pod.Spec.Containers[0].Name
}

// behaviorOf returns a usable behavior even beside an error.
func behaviorOf(pod *corev1.Pod, container *corev1.Container, opts Options) (behavior, error) {
	b := behavior{readyAfter: opts.ReadyDelay, stopAfter: opts.StopDelay, exits: math.MaxUint64, logRepeat: 1}
	_, tag, _ := strings.Cut(path.Base(container.Image), ":")
	switch tag[strings.LastIndex(tag, "-")+1:] {
	case "crash":
		b.exitCode = new(int32(1))
	case "oom":
		b.oomKill = true
	case "missing":
		b.imageMissing = true
	case "unready":
		b.neverReady = true
	}
	if container.Name != subject(pod) {
		return b, nil
	}
	var problems []error
	for key, value := range pod.Annotations {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if next, err := b.with(key, value); err != nil {
			problems = append(problems, fmt.Errorf("ignoring %s: %w", key, err))
		} else {
			b = next
		}
	}
	return b, errors.Join(problems...)
}

func (b behavior) with(key, value string) (behavior, error) {
	var err error
	switch key {
	case ExitCode:
		var code uint64
		code, err = strconv.ParseUint(value, 10, 8)
		b.exitCode = new(int32(code))
	case OOMKill:
		b.oomKill, err = strconv.ParseBool(value)
	case ImageMissing:
		b.imageMissing, err = strconv.ParseBool(value)
	case NeverReady:
		b.neverReady, err = strconv.ParseBool(value)
	case ReadyAfter:
		b.readyAfter, err = time.ParseDuration(value)
	case StopAfter:
		b.stopAfter, err = parseDelay(value)
	case LivenessFails:
		b.livenessFails, err = strconv.ParseBool(value)
	case CommandMissing:
		b.commandMissing, err = strconv.ParseBool(value)
	case RunFor:
		b.runFor, err = time.ParseDuration(value)
	case Exits:
		b.exits, err = strconv.ParseUint(value, 10, 16)
	case StrayWarnings:
		b.strayWarnings, err = strconv.ParseBool(value)
	case GateLag:
		b.gateLag, err = parseDelay(value)
	case MemoryInUse:
		b.memoryInUse, err = parseAmount(value)
	case CPUDemand:
		b.cpuDemand, err = parseAmount(value)
	case Log:
		b.log = value
	case LogRepeat:
		b.logRepeat, err = strconv.ParseUint(value, 10, 16)
	case TimedLog:
		b.timedLog, err = parseTimedLog(value)
	case LogRefusal:
		b.logRefusal, err = parseRefusal(value)
	case Container:
	default:
		err = errors.New("pods have no such annotation")
	}
	return b, err
}

func parseDelay(value string) (time.Duration, error) {
	if value == "never" {
		return never, nil
	}
	return time.ParseDuration(value)
}

func parseAmount(value string) (*resource.Quantity, error) {
	amount, err := resource.ParseQuantity(value)
	if err != nil || amount.Sign() < 0 {
		return nil, fmt.Errorf("%q is not an amount such as 500m or 256Mi", value)
	}
	return &amount, nil
}
