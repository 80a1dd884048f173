mod fingerprint;
mod static_link;

fn main() -> std::io::Result<()> {
    static_link::request()?;
    fingerprint::export()
}
