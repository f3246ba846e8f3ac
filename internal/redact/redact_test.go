package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// places are where secrets turn up. § stands for one.
var places = []string{
	"cannot reach postgres://shop:§@db:5432/shop", "redis://:§@cache", "dial shop:§@tcp(db:3306)/shop",
	"password=§", "DB_PASSWORD=§ --record=true", "PGPASSWORD=§ psql", "DB_PASSWORD_PROD=§", "STRIPE_KEY=§", "db.pass=§", "Uid=shop;Pwd=§;",
	"secret_key_base = §", "client_secret='§'", `token="§" user=bob`, "GET /cb?access_token=§&state=1", "/blob?sv=2024&sig=§",
	`{"password":"§","user":"bob"}`, `{"apiKey" : "§"}`, `{"body":"{\"password\":\"§\"}"}`, `{"msg":"login password=§","level":"info"}`,
	`{'secret': '§'}`, `{"password"=>"§"}`, "{User:bob Password:§}", "aws_secret_access_key: §", "login with password: §",
	`{"name":"DB_PASSWORD","value":"§"}`, `EnvVar{Name:"API_TOKEN", Value:"§"}`, "- name: DB_PASSWORD\n  value: §",
	"Authorization: Bearer §", "authorization: Basic §", "X-Api-Key: §", "Cookie: theme=dark; session=§", "sent Bearer §",
	"UID=sa;PWD=§", "password : §", "password= §", "password =§", "'password' : '§'", `"args":["--password","§"]`, "login -password §",
	`{"dsn":"postgres:\/\/shop:§@db"}`, "%7B%22password%22%3A%22§%22%7D",
	"<Password>§</Password>", "next%3Ftoken%3D§",
	"map[Authorization:[§]]", "login --password § --user bob", "--from-literal=token=§", "curl -s -u bob:§ https://example.com",
}

func ordinaryLines(t testing.TB) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/ordinary.log")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func TestOnlyTheSecretIsMasked(t *testing.T) {
	t.Parallel()
	for _, place := range places {
		want := strings.Replace(strings.Replace(place, "theme=dark; session=", "", 1), "§", Mask, 1)
		if got := Text(strings.Replace(place, "§", "hunter2", 1)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for text, want := range map[string]string{
		"amqp://shop:p@ss@mq/ and amqp://shop:a/b@mq/":   "amqp://shop:§@mq/ and amqp://shop:§@mq/",
		"https://0123456789abcdef0123@sentry.example/1":  "https://§@sentry.example/1",
		`password="two \"quoted\" words" user=bob`:       `password="§" user=bob`,
		`{"password":"ends in \\","user":"bob"}`:         `{"password":"§","user":"bob"}`,
		`{"token":123456,"user":"bob"}`:                  `{"token":§,"user":"bob"}`,
		"Uid=shop;Pwd={p@ss};":                           "Uid=shop;Pwd=§};",
		`password="cut sho`:                              `password="§`,
		"  password: correct horse battery\n  user: bob": "  password: §\n  user: bob",
		"login with password: swordfish":                 "login with password: §",
		"token=password: hunter2":                        "token=§: §",
		`Authorization: Digest user="a", response="b"`:   `Authorization: §"`,
	} {
		if got, want := Text(text), strings.ReplaceAll(want, "§", Mask); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWellKnownTokensNeedNoKey(t *testing.T) {
	t.Parallel()
	// They are put together here, so that no scanner takes this file for a leak.
	body := strings.Repeat("aB3d", 9)
	tokens := []string{"eyJhbGciOiJIUzI1NiJ9.e30.c2ln", "AKIA" + strings.Repeat("A7", 8), "SG." + body + "." + body}
	const prefixes = "xoxb- xapp- ghp_ github_pat_ glpat- AIza ya29. sk_live_ sk- sk-ant- hvs. npm_ dckr_pat_ LS0tLS1CRUdJTi"
	for prefix := range strings.FieldsSeq(prefixes) {
		tokens = append(tokens, prefix+body)
	}
	for _, token := range tokens {
		if got := Text("sent (" + token + ") again"); got != "sent ("+Mask+") again" {
			t.Errorf("%s: got %s", token, got)
		}
	}
}

func TestOrdinaryLogsStayAsTheyAre(t *testing.T) {
	t.Parallel()
	for _, line := range ordinaryLines(t) {
		if got := new(Log).Line(line); got != line {
			t.Errorf("a false alarm:\n%s\n%s", line, got)
		}
	}
}

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// What comes out must not depend on the secret, or a search could guess it. That holds wherever a long line is cut into parts.
func TestTheResultSaysNothingOfTheSecret(t *testing.T) {
	t.Parallel()
	random, lines := rand.New(rand.NewPCG(1, 1)), ordinaryLines(t)
	for range 2000 {
		place := lines[random.IntN(len(lines))] + " | " + places[random.IntN(len(places))] + " | " + lines[random.IntN(len(lines))]
		with := func() string {
			return strings.Replace(place, "§", "s3"+base64.RawURLEncoding.EncodeToString(randomBytes(random, 5+random.IntN(40))), 1)
		}
		text, want := with(), Text(with())
		if got := Text(text); got != want || !Masked(got) || Text(got) != got {
			t.Fatalf("%s\ngives\n%s\nthen\n%s\nand with another secret\n%s", text, got, Text(got), want)
		}
		// Either the part ends within the text, or what it holds back starts there.
		padding := strings.Repeat(". ", holdBack/2)
		long, cut := padding+text+" "+padding, len(padding)+random.IntN(len(text))+holdBack*random.IntN(2)
		start, rest := new(Log).Part(long[:cut])
		if got := start + Text(rest+long[cut:]); strings.Count(got, Mask) < strings.Count(want, Mask) {
			t.Fatalf("cut at %d: %s", cut-len(padding), strings.Trim(got, ". "))
		}
	}
}

func TestNoLineOfAPrivateKeyIsLeft(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 2))
	for range 50 {
		key := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: randomBytes(random, 48*5+12+random.IntN(36))}))
		lines := strings.Split(strings.TrimSpace(key), "\n")
		logged := func(lines []string, before, after string) string {
			var log Log
			var out strings.Builder
			for _, line := range lines {
				out.WriteString(log.Line(before+line+after) + "\n")
			}
			if line := "all is well"; log.Line(line) != line {
				t.Error("the log is still masked after the key")
			}
			return out.String()
		}
		for name, got := range map[string]string{
			"whole":           Text(key),
			"cut short":       Text(key[:len(key)/2]),
			"quoted":          Text(strconv.Quote(key)),
			"line by line":    logged(lines, "", ""),
			"after a prefix":  logged(lines, "INFO config: ", ""),
			"within JSON":     logged(lines, `{"msg":"`, `"}`),
			"from its middle": logged(lines[1+random.IntN(len(lines)-2):], "", ""),
		} {
			for _, line := range lines[1 : len(lines)-1] {
				if strings.Contains(got, line[:12]) {
					t.Fatalf("%s: got %s", name, got)
				}
			}
		}
	}
}

func TestTheBotsOwnLogIsMasked(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	log := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: Attr}))
	log.With("detail", "token=hunter2").Warn("password=hunter2", "error", errors.New("redis://:hunter2@cache"), "count", 3)
	if got := out.String(); strings.Count(got, Mask) != 3 || strings.Contains(got, "hunter2") || !strings.Contains(got, `"count":3`) {
		t.Errorf("got %s", got)
	}
}

func FuzzText(f *testing.F) {
	for _, place := range places {
		f.Add(place)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := new(Log).Line(text); got != text && !Masked(got) || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("%q gives %q", text, got)
		}
		if got := Text(text + "\npassword=Zq7hunter2"); strings.HasSuffix(got, "Zq7hunter2") {
			t.Errorf("%q hides the key that follows it: %q", text, got)
		}
	})
}

func BenchmarkLine(b *testing.B) {
	ordinary := ordinaryLines(b)
	for name, lines := range map[string][]string{
		"requests": ordinary[:6], "near misses": ordinary, "secrets": places, "nothing but cues": {strings.Repeat("token", 6000)},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(strings.Join(lines, ""))))
			var log Log
			for b.Loop() {
				for _, line := range lines {
					log.Line(line)
				}
			}
		})
	}
}
