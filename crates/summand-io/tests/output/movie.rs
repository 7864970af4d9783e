use summand_io::{ColorScale, Movie, Picture};

use crate::decode::{gif_frames, through_png};

/// A row of dots that spans the colour scale and ends with a value that is not finite.
fn row_of_dots(width: usize, height: f64) -> Picture {
    let mut picture = Picture::new(width, [0.0..22.0, 0.0..4.0]).unwrap();
    let positions = (0..22).map(|dot| [f64::from(dot) + 0.5, height]);
    let values = (0..=20).map(f64::from).chain([f64::NAN]);
    picture.dots(positions, values, 0.4, &ColorScale::new(0.0..20.0));
    picture
}

#[test]
fn frames_look_like_their_pictures_and_keep_the_rate() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/movie.gif");
    let pictures = [1.0, 2.1, 3.2].map(|height| row_of_dots(220, height));
    let mut movie = Movie::create(&path, 30).unwrap();
    for picture in &pictures {
        movie.add(picture).unwrap();
    }
    movie.finish().unwrap();

    let (frames, delays): (Vec<_>, Vec<_>) = gif_frames(&path).into_iter().unzip();
    assert_eq!(delays, [3, 4, 3]);
    for (frame, picture) in frames.iter().zip(&pictures) {
        let exact = through_png(picture);
        assert_eq!((frame.len(), frame[0].len()), (exact.len(), exact[0].len()));
        let channels = frame.iter().flatten().flatten().zip(exact.iter().flatten().flatten());
        let errors: Vec<u8> = channels.map(|(a, b)| a.abs_diff(*b)).collect();
        assert!(errors.iter().all(|&error| error < 30));
        assert!(errors.iter().filter(|&&error| error > 5).count() < errors.len() / 20);
    }
}

#[test]
fn a_frame_of_another_size_is_refused_and_a_dropped_movie_still_plays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("movie.gif");
    let mut movie = Movie::create(&path, 12.5).unwrap();
    movie.add(&row_of_dots(22, 2.0)).unwrap();
    let cause = "the frame is 44 × 8 pixels, but the first was 22 × 4";
    assert_eq!(
        movie.add(&row_of_dots(44, 2.0)).unwrap_err().to_string(),
        format!("cannot write {}: {cause}", path.display())
    );
    drop(movie);
    assert_eq!(gif_frames(&path).len(), 1);
}

#[test]
fn unplayable_movies_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("movie.gif");
    for rate in [0.0, -1.0, 60.0, f64::NAN] {
        let error = Movie::create(&path, rate).unwrap_err().to_string();
        assert!(error.ends_with(&format!("0.01 to 50 frames a second, not {rate}")), "{error}");
    }
    let error = Movie::create(&path, 25).unwrap().finish().unwrap_err();
    assert!(error.to_string().ends_with("the movie has no frames"), "{error}");
}
