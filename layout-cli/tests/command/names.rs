//! Text from a file stays text in every output.

use crate::directory::Directory;

/// Clears the screen in two ways, starts a line, reverses the text, and closes a tag and a comment.
const HOSTILE: &str = "\u{1b}[2J\u{9b}2J\n\u{202e}\u{ffff}</text><script>&\"*/";
const AS_PYTHON: &str = r#"'\x1b[2J\x9b2J\n\u202e\uffff</text><script>&"*/'"#;

fn hostile_files() -> Directory {
    let (directory, one) = (Directory::new(), "'fortran_order': False, 'shape': (1,)");
    let descr = |kind: &str| format!("[({AS_PYTHON}, '{kind}'), ('', '|V4')]");
    directory.raw_npy("a.npy", &descr("|S4"), one, b"\x1b[2J\x1b[2J");
    directory.raw_npy("b.npy", &descr("|S4"), one, b"\x9b2J\n\0\0\0\0");
    directory.raw_npy("c.npy", &descr("<f4"), one, &[0; 8]);
    directory.raw_npy("bad.npy", &descr("|b1"), one, &[7; 5]);
    directory.checkpoint("d.npz", |file| {
        file.attribute(HOSTILE, HOSTILE);
        file.value(HOSTILE, &(1u8, 2u32)).unwrap();
    });
    directory.checkpoint("e.npz", |_| ());
    directory
}

#[test]
fn nothing_acts_on_a_terminal() {
    let directory = hostile_files();
    let mut commands = vec![vec!["show", HOSTILE], vec!["show", "d.npz", "-a", "\u{1b}[2J"]];
    for file in ["a.npy", "bad.npy", "d.npz"] {
        commands.extend(["show", "check", "header"].map(|command| vec![command, file]));
        commands.extend(["--json", "--svg"].map(|form| vec!["show", file, form]));
        commands.extend(["b.npy", "c.npy", "e.npz"].map(|other| vec!["diff", file, other]));
    }
    for arguments in commands {
        let outcome = directory.run(&arguments);
        let text = outcome.stdout + &outcome.stderr;
        assert!(outcome.status <= 2 && !text.is_empty(), "{arguments:?}");
        assert!(
            !text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']),
            "{arguments:?}: {text:?}"
        );
        assert!(!text.contains("2J\n"), "{arguments:?}: {text:?}");
    }
}

#[test]
fn the_svg_has_only_its_own_elements() {
    let directory = hostile_files();
    for file in ["a.npy", "d.npz"] {
        let svg = directory.expect(0, &["show", file, "--svg"]);
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(!document.descendants().any(|node| node.has_tag_name("script")));
        assert!(
            document
                .descendants()
                .any(|node| node.text().is_some_and(|it| it.contains("<script>")))
        );
    }
}

#[test]
fn json_gives_the_names_back() {
    let text = hostile_files().expect(0, &["show", "a.npy", "--json"]);
    let file: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(file["arrays"][0]["records"][0][HOSTILE], "\u{1b}[2J");
}
