package phrase

import "testing"

func TestImagesOfOneRepositoryGoByTheirTags(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ field, from, to, want string }{
		{"app image", "registry:5000/shop/app:1.2", "registry:5000/shop/app:1.3", "1.2 → 1.3"},
		{"app image", "registry:5000/app", "registry:5000/app:2", "latest → 2"},
		{"app image", "app:1@sha256:0123456789abcdef", "app@sha256:fedcba9876543210", "1@sha256:0123456789ab → @sha256:fedcba987654"},
		{"app image", "app", "app:latest", "app → app:latest"},
		{"app image", "shop/app:1", "mirror/app:2", "shop/app:1 → mirror/app:2"},
		{"app env MODE", Set, None, " → removed"},
		{"restart stamp", "2027-01-02T15:04:05Z", "2027-01-02T15:04:30Z", "2027-01-02T15:04:05Z → 2027-01-02T15:04:30Z"},
	} {
		if got := (Edit{Field: tt.field, From: tt.from, To: tt.to}).Brief(); got.From+" → "+got.To != tt.want {
			t.Errorf("%s → %s reads %s → %s, want %s", tt.from, tt.to, got.From, got.To, tt.want)
		}
	}
}
