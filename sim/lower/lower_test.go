package lower

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// frame gives a body %t, the thread's index; %a, an address in s that is aligned to
// 64 bytes; %o, a pointer; and the predicate %p.
const frame = `.version 8.4
.target sm_80
.address_size 64
.visible .entry k(.param .u64 out) {
  .reg .b32 %%r<9>, %%t, %%a; .reg .f32 %%f<9>; .reg .b16 %%h<9>; .reg .b64 %%d<9>, %%o; .reg .pred %%p, %%q;
  .shared .align 4 .b8 s[4096];
  ld.param.u64 %%o, [out]; mov.u32 %%t, %%tid.x; setp.lt.u32 %%p, %%t, 7;
  mov.u32 %%a, s; mad.lo.u32 %%a, %%t, 64, %%a;
  %s
}`

func lowered(tb testing.TB, text string) *Kernel {
	tb.Helper()
	module, err := ptx.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	kernel, err := Of(module.Functions[len(module.Functions)-1])
	if err != nil {
		tb.Fatal(err)
	}
	return kernel
}

// describe spells each request in a space as its operation, width and offset.
func describe(k *Kernel, space ptx.Space) string {
	var words []string
	for _, r := range slices.Concat(k.Functions[0].Requests...) {
		if r.Space != space || r.Site.Op == access.Barrier {
			continue
		}
		word := fmt.Appendf(nil, "%s%d@%d", r.Site.Op, r.Site.Width, r.Address.Offset)
		for _, c := range r.When {
			word = fmt.Appendf(word, "(%d..%d/%d)", int32(c.From), int32(c.From+c.Span), c.Every)
		}
		words = append(words, string(word))
	}
	return strings.Join(words, " ")
}

func TestSharedLayout(t *testing.T) {
	k := lowered(t, `.version 8.4
.target sm_80
.address_size 64
.shared .align 2 .b8 outer[14];
.extern .shared .align 4 .b8 dynamic[];
.func f() { .shared .align 8 .b8 inner[20]; st.shared.u8 [inner], 0; }
.global .u64 table[1] = {f};
.entry k() {
  .shared .align 1 .b8 a[3]; .shared .align 4 .b8 unused[64]; .shared .align 4 .b8 b[404]; .reg .b64 %d;
  st.shared.u8 [dynamic], 0; st.shared.u8 [outer], 0; st.shared.u8 [b], 0; st.shared.u8 [a], 0;
  mov.u64 %d, table;
}`)
	got := []string{fmt.Sprint(len(k.Functions), k.StaticSharedBytes)}
	for _, p := range k.Shared {
		got = append(got, fmt.Sprintf("%s@%d", p.Variable.Name, p.Offset))
	}
	if want := "2 444 a@0 b@4 outer@408 inner@424 dynamic@448"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFragmentsAreMovedWholeAndOnce(t *testing.T) {
	for name, bytes := range map[string]int{
		"a.m16n16k16.f16": 512, "b.m32n8k16.f16": 256, "b.m8n32k16.bf16": 1024, "c.m8n32k16.f32": 1024, "c.m32n8k16.f16": 512,
		"a.m32n8k16.s8": 512, "b.m16n16k16.u8": 256, "b.m16n16k8.tf32": 512, "a.m8n8k4.f64": 256, "c.m8n8k4.f64": 512,
	} {
		for _, form := range []string{"row.global", "col.global", "row.shared", "col.shared"} {
			k := lowered(t, fmt.Sprintf(frame, "wmma.load."+form+"."+name+" {%r0}, [%a]; st.local.u32 [0], %r0;"))
			moved := make([]int, bytes)
			for _, r := range slices.Concat(k.Functions[0].Requests...) {
				var addr [access.WarpSize]uint64
				r.Layout.Spread(&addr, int(r.Stride.Bits))
				for lane := range r.Lanes.Lanes() {
					for i := range r.Site.Width {
						moved[int(addr[lane])+i]++
					}
				}
			}
			if slices.Min(moved) != 1 || slices.Max(moved) != 1 {
				t.Errorf("%s %s: bytes are moved %d to %d times", name, form, slices.Min(moved), slices.Max(moved))
			}
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, c := range merges {
		f.Add(c.body)
	}
	for _, malformed := range []string{
		"ld.shared.f32;", "ld.shared.v4.f32 {%f1}, [%a]; st.f32 %f1;", "ld.shared.pred %p, [%a]; @%p ret;", "st.shared.v8.f64 [%a], 0;",
		"cp.async.ca.shared.global [%a], [%o], %t;", "wmma.load.a.m8n8k4.s8 {%r1}, [%a]; st.b8 [%o], %r1;", "atom.shared.add.u32;",
		"mul.f32 {%f1,%f2}, %f1, %f1; add.f32 %f1; st.f32 [%o], %f1;", "X: bra X;", "shl.b32 %a, %a, -1; st.shared.b128 [%a+3], 0;",
	} {
		f.Add(malformed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text := fmt.Sprintf(frame, body)
		if module, err := ptx.Parse(text); err != nil || len(module.Functions) != 1 {
			return
		}
		for i, site := range lowered(t, text).Sites {
			if site.Index != i || site.Op != access.Barrier && site.Width < 1 {
				t.Errorf("site %d is %+v", i, site)
			}
		}
	})
}

// BenchmarkOf should take a time in proportion to the length.
func BenchmarkOf(b *testing.B) {
	for _, loops := range []int{100, 1000, 10000} {
		var body strings.Builder
		for i := range loops {
			body.WriteString(strings.ReplaceAll(counted(8, 4, loads(0)), "X", fmt.Sprint("X", i)))
		}
		kernel := lowered(b, fmt.Sprintf(frame, body.String())).Functions[0].Function
		b.Run(fmt.Sprint(len(kernel.Body), "-instructions"), func(b *testing.B) {
			for b.Loop() {
				if _, err := Of(kernel); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
