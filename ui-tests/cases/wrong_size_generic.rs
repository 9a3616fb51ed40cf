use layout_runtime::Datatype;

#[derive(Datatype)]
#[layout(size = 4)]
struct Word<T>(T);

const _: usize = Word::<u32>::LAYOUT.size();
const _: usize = Word::<u64>::LAYOUT.size();

fn main() {}
