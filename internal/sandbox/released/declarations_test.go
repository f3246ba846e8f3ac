package released

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
)

// declarations returns Go source that declares what a package exports, and nothing else.
func declarations(pkg *types.Package) ([]byte, error) {
	p := &printer{pkg: pkg, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			p.object(object)
		}
	}
	const header = "// The released API, as written by: go test ./internal/sandbox/released -release\npackage %s\nimport (\n%s\n)\n%s"
	return format.Source(fmt.Appendf(nil, header, pkg.Name(), strings.Join(slices.Sorted(maps.Keys(p.imports)), "\n"), &p.body))
}

type printer struct {
	pkg     *types.Package
	imports map[string]bool
	body    strings.Builder
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.body, format+"\n", args...) }

// text spells a type, and notes the imports that it needs.
func (p *printer) text(t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == p.pkg {
			return ""
		}
		name := other.Name()
		if strings.HasPrefix(name, "v") { // Kubernetes has many packages named v1.
			name = path.Base(path.Dir(other.Path())) + name
		}
		p.imports[fmt.Sprintf("%s %q", name, other.Path())] = true
		return name
	})
}

func (p *printer) signature(f *types.Func) string {
	return f.Name() + strings.TrimPrefix(p.text(f.Type()), "func")
}

func (p *printer) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		typeName := p.text(object.Type())
		if strings.HasPrefix(typeName, "untyped ") {
			typeName = ""
		}
		p.line("const %s %s = %s", object.Name(), typeName, object.Val().ExactString())
	case *types.Var:
		p.line("var %s %s", object.Name(), p.text(object.Type()))
	case *types.Func:
		p.line("func %s", p.signature(object))
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok && !object.IsAlias() {
			p.definition(named)
			p.methods(named)
		} else {
			p.line("type %s = %s", object.Name(), p.text(types.Unalias(object.Type())))
		}
	}
}

// definition leaves out what is unexported, but not its effects: a struct that cannot be compared, an interface that is sealed.
func (p *printer) definition(named *types.Named) {
	name := named.Obj().Name()
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		p.line("type %s struct {", name)
		for field := range underlying.Fields() {
			if field.Exported() && field.Embedded() {
				p.line("%s", p.text(field.Type()))
			} else if field.Exported() {
				p.line("%s %s", field.Name(), p.text(field.Type()))
			}
		}
		barsComparing := func(field *types.Var) bool { return !field.Exported() && !types.Comparable(field.Type()) }
		if slices.ContainsFunc(slices.Collect(underlying.Fields()), barsComparing) {
			p.line("_ func()")
		}
		p.line("}")
	case *types.Interface:
		p.line("type %s interface {", name)
		for method := range underlying.Methods() {
			if method.Exported() {
				p.line("%s", p.signature(method))
			}
		}
		if isSealed(underlying) {
			p.line("is%s()", name)
		}
		p.line("}")
	default:
		p.line("type %s %s", name, p.text(underlying))
	}
}

func (p *printer) methods(named *types.Named) {
	for method := range named.Methods() {
		if method.Exported() {
			p.line("func (%s) %s", p.text(method.Signature().Recv().Type()), p.signature(method))
		}
	}
	for _, name := range p.pkg.Scope().Names() {
		other, isType := p.pkg.Scope().Lookup(name).(*types.TypeName)
		if !isType || !other.Exported() || types.IsInterface(named) {
			continue
		}
		if sealed, ok := other.Type().Underlying().(*types.Interface); ok && isSealed(sealed) && types.Implements(named, sealed) {
			p.line("func (%s) is%s()", named.Obj().Name(), name)
		}
	}
}

func isSealed(i *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(i.Methods()), func(method *types.Func) bool { return !method.Exported() })
}
