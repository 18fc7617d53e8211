import hashlib
import pickle
import shutil
import struct
import zlib
from urllib.error import URLError

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from scipy.io import savemat
from torchvision import datasets, transforms

from eigendecay.experiments.data import published
from eigendecay.experiments.data.arrays import from_arrays
from eigendecay.experiments.data.images import Framing
from eigendecay.experiments.data.sources import load_data, load_images
from eigendecay.experiments.runtime import downloads
from eigendecay.experiments.training import pretrain
from pictures import class_folder, stripes, tiny_config, write_folder

X, Y = stripes(6)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def unreachable(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr(datasets.utils, "download_url", unreachable)
    monkeypatch.setattr(datasets.flowers102, "download_url", unreachable)
    monkeypatch.setattr(downloads, "download_url_to_file", unreachable)


def pixels(source, size=8, **options):
    return load_images(source, **options).framed(size).items


def test_a_folders_labels_are_its_subfolders_and_clutter_is_ignored(tmp_path):
    names = ["bus/a.PNG", "bus/deep/b.bmp", "train/=c d.tiff", "čaj/é.png"]
    write_folder(tmp_path, X[:4], names)
    for clutter in ("bus/._a.PNG", "bus/Thumbs.db", "__MACOSX/bus/a.png", ".cache/a.png", "README"):
        (tmp_path / clutter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / clutter).write_text("no image")
    with pytest.warns(UserWarning, match="left out 'README': no image suffix"):
        images = load_images(tmp_path)
    assert images.ids.tolist() == names
    assert images.labels.tolist() == ["bus", "bus", "train", "čaj"]
    np.testing.assert_array_equal(images.framed(8).items, X[:4])


@pytest.mark.parametrize("others", [["train/more/b.png"], ["train/b.png", "test/c.png"]])
def test_train_as_a_class_or_a_split_is_not_guessed(tmp_path, others):
    write_folder(tmp_path, X[: len(others) + 1], ["bus/a.png", *others])
    with pytest.raises(ValueError, match="has 'train' beside 'bus'"):
        load_images(tmp_path)


def one_image_in_each(root, *folders):
    return write_folder(root, [X[0]] * len(folders), [f"{folder}/a.png" for folder in folders])


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("Train", "TEST"),
        ("training", "valid"),
        ("training_set", "Testing Data"),
        ("train2017", "val2017"),
        ("seg_train", "seg_test"),
        ("CarsTrain", "CarsValidation"),
        ("trainset", "test1"),
        ("labelled", "holdout"),
    ],
)
def test_splits_are_known_under_other_spellings(train, test, tmp_path):
    one_image_in_each(tmp_path, f"{train}/cat", f"{train}/dog", f"{test}/dog")
    data = load_data(tmp_path)
    assert (data.train.labels.tolist(), data.test.labels.tolist()) == (["cat", "dog"], ["dog"])
    assert load_images(tmp_path, test).folder == data.test.folder == tmp_path / test


@pytest.mark.parametrize(
    "classes",
    [
        ["Bus", "Train"],
        ["invalid", "valid"],
        ["freight_train", "toy_train"],
        ["test_tube", "train_station"],
        ["test1", "test2"],
        ["cat", "dog", "unlabeled"],
    ],
)
def test_classes_that_sound_like_splits_are_classes(classes, tmp_path):
    assert load_images(one_image_in_each(tmp_path, *classes)).labels.tolist() == classes


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["Test/cat", "Val/cat"], "no split 'train', only 'Test', 'Val'"),
        (["Train/cat", "training/cat", "test/cat"], "more than one train split"),
        (["unzipped/train/cat", "unzipped/test/cat"], "one level down: pass .*unzipped"),
        (["cat", "dog", "Test/cat"], "has 'Test' beside 'cat', 'dog'"),
    ],
)
def test_doubtful_splits_never_become_classes(folders, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load_images(one_image_in_each(tmp_path, *folders))


def test_test_images_come_before_validation_images_and_unlabelled_ones_have_no_class(tmp_path):
    one_image_in_each(tmp_path, "Train/a", "Valid/b", "Test/c", "Unlabelled/june", "Unlabelled")
    data = load_data(tmp_path)
    assert (data.test.labels.tolist(), load_images(tmp_path, "val").labels.tolist()) == (
        ["c"],
        ["b"],
    )
    assert (len(data.unlabeled), data.unlabeled.labels) == (2, None)


def test_thumbnail_and_system_folders_are_skipped(tmp_path):
    clutter = ["train/$5/@eaDir/a.png", "train/#1/.@__thumb", "train/#recycle", "$RECYCLE.BIN"]
    one_image_in_each(tmp_path, "train/$5", "train/#1", "@Recycle/train/b", *clutter)
    assert load_images(tmp_path).ids.tolist() == ["#1/a.png", "$5/a.png"]


def test_links_are_followed_but_no_folder_is_read_twice(tmp_path):
    one_image_in_each(tmp_path, "set/train/cat", "set/test/cat", "elsewhere/dog", "elsewhere/fox")
    links = {
        "set/all": "set",
        "set/train/alias": "set/train/cat",
        "set/train/cat/up": "set",
        "set/train/dog": "elsewhere/dog",
        "set/train/hound": "elsewhere/dog",
        "elsewhere/dog/up": "elsewhere",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    with pytest.warns(UserWarning, match="left out 'alias/', .* and 1 more: a link"):
        assert load_images(tmp_path / "set").ids.tolist() == ["cat/a.png", "dog/a.png"]


def exif_block(*entries):
    """Entries are (tag, type, count, value)."""
    tags = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + tags + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    ("exif", "turns"),
    [
        (exif_block((274, 3, 1, b"\6"), (282, 2, 3, b"72")), 3),
        (exif_block((271, 3, 1, b"\1"), (274, 3, 1, b"\10"), (296, 2, 3, b"in")), 1),
        (exif_block((274, 2, 2, b"6")), 3),
        (exif_block((274, 1, 1, b"\3")), 2),
        (exif_block((274, 2, 3, b"up")), 0),
        (b"Exif\0\0garbage!", 0),
    ],
    ids=["resolution", "make", "text", "byte", "word", "garbage"],
)
def test_a_mistyped_tag_leaves_the_picture_upright(exif, turns, suffix, tmp_path):
    Image.fromarray(X[0]).save(tmp_path / f"a.{suffix}", exif=exif)
    Image.fromarray(X[0]).save(tmp_path / f"b.{suffix}")
    tagged, plain = pixels(tmp_path)
    np.testing.assert_array_equal(tagged, np.rot90(plain, turns))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_every_orientation_is_undone_as_by_pillow(suffix, tmp_path):
    exif = Image.Exif()
    for orientation in range(1, 9):
        exif[0x0112] = orientation
        Image.fromarray(X[0]).save(tmp_path / f"{orientation}.{suffix}", exif=exif)
    for path, found in zip(sorted(tmp_path.iterdir()), pixels(tmp_path), strict=True):
        np.testing.assert_array_equal(found, ImageOps.exif_transpose(Image.open(path)))


def widened(image, white):
    return np.rint(image * (white / 255)).astype(np.uint16)


@pytest.mark.filterwarnings("ignore:.*is read as white")
@pytest.mark.parametrize("white", [255, 4095, 65535])
def test_sixteen_bit_files_share_one_scale_across_splits(white, tmp_path):
    bright, dark = X[0, :, :, 0], X[1, :, :, 0] // 20
    names = ["train/a.png", "test/b.tif", "test/c.png"]
    write_folder(tmp_path, [widened(bright, white), widened(dark, white), dark], names)
    np.testing.assert_array_equal(pixels(tmp_path, split="test")[..., 0], [dark, dark])
    np.testing.assert_array_equal(pixels(tmp_path)[..., 0], [bright])


@pytest.mark.parametrize("alpha", [None, 4095, 65535])
def test_twelve_bit_colour_is_not_read_as_black(alpha, tmp_path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    values = np.dstack([widened(X[0], 4095), *([np.full((8, 8), alpha)] if alpha else [])])
    rows = b"".join(b"\0" + row.tobytes() for row in values.astype(">u2"))
    chunks = (
        b"IHDR" + struct.pack(">2I5B", 8, 8, 16, 6 if alpha else 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
    )
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (*chunks, b"IEND")))
    )
    with pytest.warns(UserWarning, match="so 4095 is read as white"):
        np.testing.assert_array_equal(pixels(tmp_path), X[:1])


@pytest.mark.filterwarnings("ignore:.*is read as white")
def test_a_change_of_scale_changes_the_fingerprint_of_untouched_files(tmp_path):
    write_folder(tmp_path, [widened(X[0, :, :, 0], 4095)], ["train/a.png"])
    before = load_images(tmp_path).fingerprint(dated=True)
    write_folder(tmp_path, [widened(X[0, :, :, 0], 65535)], ["test/b.png"])
    assert load_images(tmp_path).fingerprint(dated=True) != before


def test_a_run_notices_any_edited_image_but_not_a_copied_folder(tmp_path):
    names = [f"{'unlabeled' if row % 2 else 'train'}/{row:03}.bmp" for row in range(100)]
    folder = write_folder(tmp_path / "a", stripes(100)[0], names)
    config = tiny_config(epochs=0, size=8)
    pretrain(folder, config, tmp_path / "run", progress=False)
    copy = shutil.copytree(folder, tmp_path / "b", copy_function=shutil.copy)
    assert pretrain(copy, config, tmp_path / "run", progress=False).finished
    images = load_images(copy)
    stored = images.digests()
    for name in images.items:
        original = (copy / "train" / name).read_bytes()
        (copy / "train" / name).write_bytes(original[:-1] + bytes([original[-1] ^ 1]))
        assert not images.have(stored)
        (copy / "train" / name).write_bytes(original)
    write_folder(copy, X[:1], names[1:2])
    with pytest.raises(ValueError, match="holds a run with other images"):
        pretrain(copy, config, tmp_path / "run", progress=False)


def test_a_fingerprint_that_an_early_run_or_cache_stored_still_holds(tmp_path):
    for row in range(70):
        (tmp_path / "ab"[row % 2]).mkdir(exist_ok=True)
        (tmp_path / "ab"[row % 2] / f"{row}.pgm").write_bytes(b"P5 1 1 255 " + bytes([row]))
    stored = {"fingerprint": "39f66928332c1dc9"}
    assert load_images(tmp_path).have(stored)
    (tmp_path / "a" / "0.pgm").unlink()
    assert not load_images(tmp_path).have(stored)


def test_train_and_val_subfolders_are_splits(tmp_path):
    class_folder(tmp_path / "train", 9)
    assert len(load_images(tmp_path)) == 9
    with pytest.raises(ValueError, match="has no split 'test'"):
        load_images(tmp_path, "test")
    class_folder(tmp_path / "val", 3)
    assert load_data(tmp_path).test.labels.tolist() == ["across", "checks", "down"]


def test_a_flat_folder_has_no_labels_and_a_mixed_one_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        load_images(tmp_path)
    assert load_images(write_folder(tmp_path, X[:2], ["a.png", "b.png"])).labels is None
    with pytest.raises(ValueError, match=r"outside them, such as a\.png"):
        load_images(write_folder(tmp_path, X[:1], ["cat/c.png"]))


def test_every_kind_of_file_gives_what_a_viewer_shows(tmp_path):
    upright = np.kron(X[0, :, :, 0], np.ones((2, 3), np.uint8))
    upright[:4, :12] = 255
    grey = Image.fromarray(upright)
    grey.save(tmp_path / "grey.png")
    grey.convert("RGB").save(tmp_path / "rgb.png")
    grey.convert("P").save(tmp_path / "palette.gif")
    grey.convert("CMYK").save(tmp_path / "cmyk.tif")
    Image.fromarray(upright.astype(np.uint16) * 257).save(tmp_path / "16-bit.png")
    Image.fromarray(upright / np.float32(255)).save(tmp_path / "float.tif")
    rgba = np.array(grey.convert("RGBA"))
    rgba[:4, :12] = (9, 200, 9, 0)
    Image.fromarray(rgba).save(tmp_path / "rgba.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    grey.rotate(90, expand=True).save(tmp_path / "rotated.png", exif=exif)
    expected = np.repeat(upright[:, 4:20, None], 3, 2)
    for name, image in zip(load_images(tmp_path).ids, pixels(tmp_path, 16), strict=True):
        np.testing.assert_array_equal(image, expected, err_msg=name)


def test_a_large_rotated_jpeg_is_close_to_its_full_decoding(tmp_path):
    photo = Image.fromarray(X[2]).resize((640, 400), Image.Resampling.BICUBIC)
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif, quality=95)
    photo.save(tmp_path / "b.png")
    assert np.abs(np.subtract(*pixels(tmp_path, 32), dtype=int)).mean() < 1


@pytest.mark.parametrize("shape", [(50, 37), (20, 91), (9, 9), (1, 2)])
def test_files_and_arrays_of_any_shape_are_framed_as_by_torchvision(shape, tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    recipe = [transforms.Resize(32), transforms.CenterCrop(28), transforms.PILToTensor()]
    expected = transforms.Compose(recipe)(Image.fromarray(image))
    for images in (load_images(write_folder(tmp_path, [image], ["a.png"])), from_arrays([image])):
        (batch,) = images.batches(Framing(28, 0.875), 4)
        torch.testing.assert_close(batch[0], expected, atol=1, rtol=0)


@pytest.mark.parametrize("keep", [0, 10, -40])
def test_a_corrupt_image_is_named(keep, tmp_path):
    write_folder(tmp_path, stripes(3, 64)[0], ["a.jpg", "b.jpg", "c.jpg"])
    (tmp_path / "b.jpg").write_bytes((tmp_path / "b.jpg").read_bytes()[:keep])
    with pytest.raises(ValueError, match=r"cannot read the image .*b\.jpg"):
        pixels(tmp_path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X_train": X, "y_train": Y},
        {"x_train": X / 255, "y_train": Y[:, None]},
        {"X": X.transpose(0, 3, 1, 2), "y": Y},
        {"X": np.asfortranarray(X, np.float32), "y": Y},
        {"X": np.concatenate([X, np.full((6, 8, 8, 1), 255)], 3), "y": Y},
    ],
)
def test_an_npz_as_people_save_it(arrays, tmp_path):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    images = load_images(tmp_path / "a.npz")
    np.testing.assert_array_equal(images.items, X)
    np.testing.assert_array_equal(images.labels, Y)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": X}, "neither X_train nor X, only images"),
        ({"X": X.reshape(6, -1)}, r"must have shape .* got \(6, 192\)"),
        ({"X": X / 100 - 1}, "not normalised"),
        ({"X": X * np.nan}, "from nan to nan"),
        ({"X": X, "y": Y[:5]}, "6 images need 6 labels"),
        ({"X": X, "y": Y.astype(object)}, "allow_pickle=False"),
    ],
)
def test_a_bad_npz_is_explained(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=rf"a\.npz: .*{message}"):
        load_images(tmp_path / "a.npz")


def test_a_name_finds_an_npz_in_the_data_folder(tmp_path):
    np.savez(tmp_path / "cifar10.npz", X_train=X, X_test=X[:2])
    np.testing.assert_array_equal(pixels("cifar10", split="test", root=tmp_path), X[:2])
    with pytest.raises(ValueError, match="cifar11 is not a file, a folder or one of cifar10"):
        load_images("cifar11")


@pytest.mark.parametrize(
    ("name", "split", "advice"),
    [
        ("cifar10", "train", "cifar-10-python.tar.gz in ROOT "),
        ("cifar100", "test", "cifar-100-python.tar.gz in ROOT "),
        ("stl10", "unlabeled", "stl10_binary.tar.gz in ROOT "),
        ("mnist", "train", "in ROOT/MNIST/raw"),
        ("fashion-mnist", "train", "in ROOT/FashionMNIST/raw"),
        ("flowers102", "val", "in ROOT/flowers-102"),
        ("stanford-cars", "train", "in ROOT/stanford_cars"),
        ("imagenet", "val", "in ROOT/imagenet/val"),
        ("imagenet", "1percent", "in ROOT/imagenet/train"),
        ("imagenetv2", "top-images", "in ROOT/imagenetv2-top-images-format-val"),
    ],
)
def test_a_failed_download_says_where_to_put_the_files(name, split, advice, tmp_path):
    with pytest.raises(OSError) as failure:
        load_images(name, split, tmp_path)
    assert advice.replace("ROOT", str(tmp_path)) in str(failure.value)


def test_a_missing_list_of_labels_says_where_to_save_it(tmp_path):
    write_folder(tmp_path / "imagenet/train", stripes(1)[0], ["n01/n01_0.png"])
    with pytest.raises(OSError, match=r"save it as .*imagenet/1percent\.txt"):
        load_images("imagenet", "1percent", tmp_path)


def test_mnist_from_its_published_files(tmp_path):
    raw = tmp_path / "MNIST" / "raw"
    raw.mkdir(parents=True)
    for split, n in (("train", 6), ("t10k", 2)):
        images = struct.pack(">4i", 2051, n, 8, 8) + X[:n, :, :, 0].tobytes()
        (raw / f"{split}-images-idx3-ubyte").write_bytes(images)
        (raw / f"{split}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2i", 2049, n) + bytes(range(n))
        )
    data = load_data("mnist", tmp_path)
    np.testing.assert_array_equal(data.train.items, X[..., :1])
    assert data.test.labels.tolist() == [0, 1]


def test_cifar100_from_its_published_files(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.cifar, "check_integrity", lambda *_: True)
    images, folder = stripes(6, 32)[0], tmp_path / "cifar-100-python"
    folder.mkdir()
    batch = {"data": images.transpose(0, 3, 1, 2).reshape(6, -1), "fine_labels": Y.tolist()}
    (folder / "train").write_bytes(pickle.dumps(batch))
    (folder / "meta").write_bytes(pickle.dumps({"fine_label_names": list("abc")}))
    np.testing.assert_array_equal(pixels("cifar100", 32, root=tmp_path), images)


def test_stl10_from_its_published_files(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.stl10, "check_integrity", lambda *_: True)
    images, folder = stripes(2, 96)[0], tmp_path / "stl10_binary"
    folder.mkdir()
    for split in ("train", "test", "unlabeled"):
        (folder / f"{split}_X.bin").write_bytes(images.transpose(0, 3, 2, 1).tobytes())
        (folder / f"{split}_y.bin").write_bytes(bytes([1, 10]))
    data = load_data("stl10", tmp_path)
    np.testing.assert_array_equal(data.unlabeled.items, images)
    assert (data.train.labels.tolist(), data.unlabeled.labels) == ([0, 9], None)


def test_flowers_from_its_published_files(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.flowers102, "check_integrity", lambda *_: True)
    folder = write_folder(
        tmp_path / "flowers-102", X, [f"jpg/image_{k:05}.jpg" for k in range(1, 7)]
    )
    savemat(folder / "setid.mat", {"trnid": [5, 1], "valid": [2, 3], "tstid": [4, 6]})
    savemat(folder / "imagelabels.mat", {"labels": [77, 1, 1, 1, 102, 1]})
    images = load_images("flowers102", root=tmp_path)
    assert images.ids.tolist() == ["jpg/image_00005.jpg", "jpg/image_00001.jpg"]
    assert images.labels.tolist() == [101, 76]


def test_cars_from_its_published_files(tmp_path):
    folder = write_folder(
        tmp_path / "stanford_cars", X[:2], ["cars_train/1.png", "cars_train/2.png"]
    )
    (folder / "devkit").mkdir()
    rows = np.array([("2.png", 2), ("1.png", 1)], [("fname", "O"), ("class", "O")])
    savemat(folder / "devkit" / "cars_train_annos.mat", {"annotations": rows})
    savemat(folder / "devkit" / "cars_meta.mat", {"class_names": np.array(["a", "b"], object)})
    assert load_images("stanford-cars", root=tmp_path).labels.tolist() == [1, 0]
    np.testing.assert_array_equal(pixels("stanford-cars", root=tmp_path), X[1::-1])


def test_imagenet_its_subsets_and_v2_number_classes_alike(tmp_path, monkeypatch):
    ids = [f"n{k:02}" for k in range(12)]
    train = [f"train/{wnid}/{wnid}_{k}.JPEG" for wnid in ids for k in (1, 2)]
    folder = write_folder(tmp_path / "imagenet", stripes(24)[0], train)
    v2 = tmp_path / "imagenetv2-matched-frequency-format-val"
    write_folder(v2, stripes(12)[0], [f"{k}/{wnid}.jpeg" for k, wnid in enumerate(ids)])
    listing = "".join(f"{wnid}_2.JPEG\n" for wnid in reversed(ids)).encode()
    (folder / "1percent.txt").write_bytes(listing)
    with pytest.raises(ValueError, match="is not the published list"):
        load_images("imagenet", "1percent", tmp_path)

    monkeypatch.setitem(published.SUBSET_SHA256, "1percent", hashlib.sha256(listing).hexdigest())
    for source, count in [
        (("imagenet", "train"), 24),
        (("imagenet", "1percent"), 12),
        (("imagenetv2", "matched-frequency"), 12),
    ]:
        images = load_images(*source, tmp_path)
        assert len(images.framed(8)) == count
        assert all(ids[y] in name for name, y in zip(images.ids, images.labels, strict=True))

    (folder / train[3]).unlink()
    with pytest.raises(OSError, match=r"lacks 1 listed images, such as n01/n01_2\.JPEG"):
        load_images("imagenet", "1percent", tmp_path)
    with pytest.raises(ValueError, match="no split 'train': choose from matched-frequency"):
        load_images("imagenetv2", root=tmp_path)
