// Package probe is added to the end of a probed test file, from after its imports.
package probe

import (
	provegreenerrors "errors"
	provegreenreflect "reflect"
	provegreenunsafe "unsafe"
)

// provegreenProbe makes a comparison panic if it also holds for wrong values of its last operand.
func provegreenProbe[F any](line string, compare F) F {
	function := provegreenreflect.ValueOf(compare)
	call, operand := function.Call, function.Type().NumIn()-1
	if function.Type().IsVariadic() {
		call, operand = function.CallSlice, operand-1
	}
	holds := func(results []provegreenreflect.Value) bool {
		return results[0].IsZero() != (results[0].Kind() == provegreenreflect.Bool)
	}
	acceptsWrong := func(values []provegreenreflect.Value, salt int64) bool {
		defer func() { _ = recover() }()
		wrong := provegreenreflect.New(values[operand].Type()).Elem()
		wrong.Set(values[operand])
		changed := provegreenChange(wrong, &salt, 6)
		tried := append([]provegreenreflect.Value{}, values...)
		tried[operand] = wrong
		return changed && holds(call(tried))
	}
	probed := func(values []provegreenreflect.Value) []provegreenreflect.Value {
		results := call(values)
		if len(results) == 1 && holds(results) && acceptsWrong(values, 11) && acceptsWrong(values, 20) {
			panic("MARKER" + ":" + line)
		}
		return results
	}
	return provegreenreflect.MakeFunc(function.Type(), probed).Interface().(F)
}

// provegreenChange alters all that value holds, copying what is shared, and says if it is another value now.
func provegreenChange(value provegreenreflect.Value, salt *int64, depth int) (changed bool) {
	kind := value.Type()
	value = provegreenreflect.NewAt(kind, provegreenunsafe.Pointer(value.UnsafeAddr())).Elem()
	*salt++
	switch {
	case depth == 0:
		return false
	case value.CanInt():
		value.SetInt(value.Int() ^ (*salt%63 + 1))
	case value.CanUint():
		value.SetUint(value.Uint() ^ uint64(*salt%63+1))
	case value.CanFloat():
		old := value.Float()
		value.SetFloat(old*old*2 + float64(*salt))
		return old == old && old < value.Float()
	case kind.Kind() == provegreenreflect.String:
		value.SetString("q" + value.String() + "q")
	case kind.Kind() == provegreenreflect.Bool:
		value.SetBool(!value.Bool())
	case kind.Kind() == provegreenreflect.Map:
		wasEmpty := value.Len() == 0
		value.Set(provegreenreflect.MakeMap(kind))
		if wasEmpty {
			item := provegreenreflect.New(kind.Elem()).Elem()
			provegreenChange(item, salt, depth-1)
			value.SetMapIndex(provegreenreflect.Zero(kind.Key()), item)
		}
	case kind.String() == "error":
		value.Set(provegreenreflect.ValueOf(provegreenerrors.New("another error")))
	case kind.Kind() == provegreenreflect.Struct:
		// An honest Equal may ignore some fields, so all of them must change.
		changed = kind.Size() > 0
		for i := 0; i < value.NumField() && changed; i++ {
			changed = kind.Field(i).Type.Size() == 0 || provegreenChange(value.Field(i), salt, depth-1)
		}
		return changed
	case kind.Kind() == provegreenreflect.Slice:
		copied := provegreenreflect.AppendSlice(provegreenreflect.Zero(kind), value)
		value.Set(provegreenreflect.Append(copied, provegreenreflect.Zero(kind.Elem())))
		changed = copied.Len() == 0
		fallthrough
	case kind.Kind() == provegreenreflect.Array:
		for i := 0; i < value.Len(); i++ {
			changed = provegreenChange(value.Index(i), salt, depth-1) || changed
		}
		return changed
	case kind.Kind() == provegreenreflect.Pointer && value.IsNil():
		value.Set(provegreenreflect.New(kind.Elem()))
		provegreenChange(value.Elem(), salt, depth-1)
	case (kind.Kind() == provegreenreflect.Pointer || kind.Kind() == provegreenreflect.Interface) && !value.IsNil():
		inner := provegreenreflect.New(value.Elem().Type())
		inner.Elem().Set(value.Elem())
		changed = provegreenChange(inner.Elem(), salt, depth-1)
		if kind.Kind() == provegreenreflect.Interface {
			inner = inner.Elem()
		}
		value.Set(inner)
		return changed
	default:
		return false
	}
	return true
}
