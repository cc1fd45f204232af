#include <fmt/format.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <utility>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>
// The error codes depend on the version that jpeglib.h states.
#include <jerror.h>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/images/decode.h"

namespace tare {
namespace {

// libjpeg leaves by longjmp, so all that has a destructor lives here.
struct JpegDecoder {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  std::jmp_buf on_error{};
  Picture picture;
  std::vector<uint8_t> exif;
};

[[noreturn]] void LeaveJpeg(j_common_ptr info) {
  std::longjmp(static_cast<JpegDecoder*>(info->client_data)->on_error, 1);
}

// libjpeg only warns where it makes up pixels. Other warnings are harmless.
void LeaveIfPixelsAreLost(j_common_ptr info, int /*level*/) {
  const int code = info->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    LeaveJpeg(info);
  }
}

Status LastError(JpegDecoder& decoder) {
  if (decoder.errors.msg_code == JWRN_JPEG_EOF) return Truncated();
  std::array<char, JMSG_LENGTH_MAX> text{};
  decoder.errors.format_message(reinterpret_cast<j_common_ptr>(&decoder.info), text.data());
  return InvalidArgument(
      fmt::format("the JPEG image cannot be decoded ({}); replace or remove it", text.data()));
}

Status Decode(std::string_view bytes, JpegDecoder& decoder) {
  jpeg_decompress_struct& info = decoder.info;
  if (setjmp(decoder.on_error) != 0) return LastError(decoder);
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  jpeg_save_markers(&info, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&info, TRUE);
  for (jpeg_saved_marker_ptr marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.size() > 6 && data.starts_with("Exif") && decoder.exif.empty()) {
      decoder.exif.assign(data.begin() + 6, data.end());
    }
  }
  jpeg_calc_output_dimensions(&info);
  Picture& picture = decoder.picture;
  TARE_RETURN_IF_ERROR(
      Allocate(picture, info.output_width, info.output_height, info.output_components));
  jpeg_start_decompress(&info);
  while (info.output_scanline < info.output_height) {
    uint8_t* row = &picture.pixels[info.output_scanline * picture.stride()];
    jpeg_read_scanlines(&info, &row, 1);
  }
  return {};
}

// JPEG files store inks inverted: 255 is none.
void CmykToRgb(Picture& picture) {
  std::vector<uint8_t>& pixels = picture.pixels;
  const size_t area = pixels.size() / 4;
  for (size_t i = 0; i < area; ++i) {
    const int white = pixels[4 * i + 3];
    for (size_t c = 0; c < 3; ++c) {
      pixels[3 * i + c] = static_cast<uint8_t>((pixels[4 * i + c] * white + 127) / 255);
    }
  }
  pixels.resize(3 * area);
  picture.channels = 3;
}

}  // namespace

Result<Picture> DecodeJpeg(std::string_view bytes) {
  JpegDecoder decoder;
  decoder.info.err = jpeg_std_error(&decoder.errors);
  decoder.info.client_data = &decoder;
  decoder.errors.error_exit = LeaveJpeg;
  decoder.errors.emit_message = LeaveIfPixelsAreLost;
  const Status status = Decode(bytes, decoder);
  jpeg_destroy_decompress(&decoder.info);
  TARE_RETURN_IF_ERROR(status);
  if (decoder.picture.channels == 4) CmykToRgb(decoder.picture);
  ApplyExif(decoder.exif, decoder.picture);
  return std::move(decoder.picture);
}

}  // namespace tare
