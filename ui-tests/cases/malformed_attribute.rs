use layout_runtime::Datatype;

#[derive(Datatype)]
#[layout(size)]
#[layout(deny_padding = true)]
#[layout(validate = "check")]
struct Flag {
    #[layout(rename = enabled)]
    #[layout(alias = "")]
    #[layout(unsafe(opaque))]
    on: u8,
}

fn main() {}
