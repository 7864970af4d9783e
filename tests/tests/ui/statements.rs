mod common;
use common::*;

fn misuse(points: &mut Points) -> Result<()> {
    each!(points => p, { m[p] = 1 / 2 * m[p]; })?;
    each!(points => p, { m[p] = 1.0 / 0.0; })?;
    each!(points => p, { m[p] = 10^3; })?;
    each!(points => p, { m[p] = 2x; })?;
    each!(points => p, { m[p] = 2(m[p] + 1); })?;
    each!(points => p, { m[p] = 210_000_000_000 * m[p]; })?;
    each!(points => p, { k[p] = m[p] as u8; })?;
    each!(points => p, { m[p] = "one"; })?;
    each!(points => p, { v[p] = v[p].map(|x| x); })?;
    each!(points => p, { println!("{}", m[p]); })?;
    each!(points => p, { m[p] = mass()?; })?;
    each!(points => p, { if let Kind::Snow = kind[p] {} })?;
    each!(points => p, { reset(&mut v[p]); })?;
    each!(points => p, { const G: f64 = 9.8; })?;
    each!(points => p, { let a; })?;
    each!(points => p, { let a = 0.0; a += m[p]; })?;
    each!(points => p, { for c in v[p] {} })?;
    each!(points => p, { if m[p] < 0 { return; } })?;
    each!(points => p, { if m[p] < 0 { continue; } })?;
    each!(points => p, { loop { m[p] = if k[p] > 0 { break } else { 1 }; } })?;
    each!(points => p, { while { k[p] -= 1; k[p] > 0 } {} })?;
    each!(points => p, { match k[p] { Some(_) => {} _ => {} } })?;
    each!(points => p, { m[p] = match k[p] { n => 1, _ => 0 }; })?;
    each!(points => p, { m[p] = 1 m[p] = 2 })?;
    Ok(())
}

fn main() {}
