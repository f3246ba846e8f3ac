package why

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// ReadSync says how the latest attempt of an Application, a Kustomization or a HelmRelease went.
func (dr *Diagnoser) ReadSync(ctx context.Context, syncer owners.Syncer) (owners.Sync, error) {
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	config, err := ownership.GetOwner(ctx, dr.client, syncer.Tool, syncer.Ref)
	switch {
	case apierrors.IsNotFound(err):
		return owners.Sync{}, nil // The mark has outlived it.
	case err != nil:
		return owners.Sync{}, err
	}
	return owners.SyncOf(config), nil
}

// weighSync adds the failure of what deploys the object, if it has failed.
func (dr *Diagnoser) weighSync(ctx context.Context, object metav1.Object, kind actions.Kind, diagnosis *health.Diagnosis) {
	syncer, marked := owners.SyncerOf(object, kind.Noun())
	if !marked {
		return
	}
	name := fmt.Sprintf("%s “%s”", syncer.Tool, phrase.Shorten(syncer.Ref.Name, phrase.MaxQuote))
	sync, err := dr.ReadSync(ctx, syncer)
	if err != nil {
		diagnosis.Evidence = append(diagnosis.Evidence, notChecked("the last sync of "+name, err))
		return
	}
	dr.Memory.StoreSync(syncer, sync)
	verdict := health.OfSync(sync, object.GetNamespace())
	if verdict.Level == health.OK {
		return
	}
	diagnosis.Weigh(verdict, phrase.WithDetail(syncer.Tool.Product()+" failed to sync "+name, sync.Message))
	diagnosis.Evidence = append(diagnosis.Evidence, sync.FailuresIn(object.GetNamespace())...)
	switch {
	case sync.Retrying:
		diagnosis.Evidence = append(diagnosis.Evidence, "Argo CD is trying again.")
	case sync.Undone:
		diagnosis.Evidence = append(diagnosis.Evidence, "Flux has undone that release, so what Git declares is not running.")
	}
}
