fn main() -> cukiln::Result<()> {
    let family = r#"{"kernel": "fill<{T}, {N}, {type}>",
        "for": {"T": {"f32": "float", "i32": "int", "16": "__half"}, "N": [1, -2], "type": [false]}}"#;
    cukiln::Build::new("cases")
        .source("k.cu")
        .archs("9.0+PTX")
        .define("GAIN=3")
        .flag("--use_fast_math")
        .instantiate("fill", family)
        .arg("--compress=smallest")
        .run()
}
