use layout_runtime::Datatype;

struct __BindgenBitfieldUnit<T> {
    storage: T,
    name: &'static str,
}

struct __BindgenOpaqueArray<T>(std::mem::MaybeUninit<T>);

#[repr(align(8))]
struct __BindgenOpaqueArray8<T>(T);

#[derive(Datatype)]
struct Larger(__BindgenBitfieldUnit<[u8; 1]>);

#[derive(Datatype)]
struct Retyped(__BindgenOpaqueArray<u8>);

#[derive(Datatype)]
struct Padded(__BindgenOpaqueArray8<u8>);

#[derive(Datatype)]
struct Union {
    bindgen_union_field: bool,
}

fn main() {}
