//! Reading pictures and movies back as pixels.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use summand_io::Picture;

pub type Color = [u8; 3];
/// Rows of pixels, from the top.
pub type Image = Vec<Vec<Color>>;

pub fn through_png(picture: &Picture) -> Image {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/picture.png");
    picture.save_png(&path).unwrap();
    let file = BufReader::new(File::open(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.chunks(info.width as usize).map(<[Color]>::to_vec).collect()
}

/// Each frame, with its delay in hundredths of a second.
pub fn gif_frames(path: &Path) -> Vec<(Image, u16)> {
    let decoder = gif::Decoder::new(File::open(path).unwrap()).unwrap();
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    let palette: Vec<Color> = decoder.global_palette().unwrap().as_chunks().0.to_vec();
    let colors = |row: &[u8]| row.iter().map(|&index| palette[usize::from(index)]).collect();
    decoder
        .into_iter()
        .map(Result::unwrap)
        .map(|frame| (frame.buffer.chunks(frame.width.into()).map(colors).collect(), frame.delay))
        .collect()
}
