#include "unpack.h"

#include "evstats/error.h"

#include <archive.h>
#include <gio/gio.h>

#define GZIP_MAGIC "\x1f\x8b"
#define PLAIN_BYTES (256 << 10)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static UnpackResult fail_to_unpack(const char *cause, GError **error)
{
    (void)FAIL(error, INPUT,
               "its compressed data is damaged (%s), so none of it can be trusted; copy it again",
               cause ? cause : "no cause is given");
    return UNPACK_FAILED;
}

/* libarchive would not verify gzip's checksum. */
static UnpackResult unpack_gzip(const Unpacking *unpacking, GError **error)
{
    g_autoptr(GConverter) gzip =
        G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    g_autofree guint8 *plain = g_malloc(PLAIN_BYTES);
    const GByteArray *packed = unpacking->packed;
    gboolean is_between_members = FALSE;
    for (gsize done = 0, taken = 0, given = 0;; done += taken) {
        if (done == packed->len && given < PLAIN_BYTES) {
            done = 0;
            if (!unpacking->read(unpacking->data, error))
                return UNPACK_FAILED;
            if (!packed->len)
                return is_between_members ? UNPACK_WHOLE : UNPACK_CUT;
        }
        if (is_between_members && done < packed->len && packed->data[done] != GZIP_MAGIC[0])
            return UNPACK_WHOLE; /* gzip itself passes over padding too */

        g_autoptr(GError) fault = NULL;
        taken = given = 0;
        GConverterResult result =
            g_converter_convert(gzip, packed->data + done, packed->len - done, plain, PLAIN_BYTES,
                                G_CONVERTER_NO_FLAGS, &taken, &given, &fault);
        if (fault && done < packed->len)
            return fail_to_unpack("gzip's check fails", error);
        if (!unpacking->write(unpacking->data, plain, given, error))
            return UNPACK_FAILED;
        is_between_members = result == G_CONVERTER_FINISHED || (is_between_members && !taken);
        if (result == G_CONVERTER_FINISHED)
            g_converter_reset(gzip);
    }
}

typedef struct {
    const Unpacking *unpacking;
    gboolean has_begun;
    GError *error;
} Supply;

static la_ssize_t supply_bytes(G_GNUC_UNUSED Archive *archive, void *data, const void **bytes)
{
    Supply *supply = data;
    const Unpacking *unpacking = supply->unpacking;
    if (supply->error || (supply->has_begun && !unpacking->read(unpacking->data, &supply->error)))
        return ARCHIVE_FATAL;
    supply->has_begun = TRUE;
    *bytes = unpacking->packed->data;
    return unpacking->packed->len;
}

static UnpackResult unpack_others(const Unpacking *unpacking, GError **error)
{
    Supply supply = {.unpacking = unpacking};
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);

    struct archive_entry *entry = NULL;
    int status = archive_read_open(archive, &supply, NULL, supply_bytes, NULL);
    if (status == ARCHIVE_OK && archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return UNPACK_NEEDLESS;
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &entry);
    while (status == ARCHIVE_OK) {
        const void *bytes = NULL;
        size_t length = 0;
        la_int64_t offset = 0;
        status = archive_read_data_block(archive, &bytes, &length, &offset);
        if (status == ARCHIVE_OK && !unpacking->write(unpacking->data, bytes, length, error))
            return UNPACK_FAILED;
    }
    if (supply.error) {
        g_propagate_error(error, supply.error);
        return UNPACK_FAILED;
    }
    if (status == ARCHIVE_EOF)
        return UNPACK_WHOLE;
    /* A decompressor asks for more only when it has found no fault in what it had. */
    return unpacking->packed->len ? fail_to_unpack(archive_error_string(archive), error)
                                  : UNPACK_CUT;
}

UnpackResult unpack(const Unpacking *unpacking, GError **error)
{
    if (unpacking->packed->len < UNPACK_HEAD_BYTES)
        return UNPACK_NEEDLESS;
    return memcmp(unpacking->packed->data, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0
               ? unpack_gzip(unpacking, error)
               : unpack_others(unpacking, error);
}
