#!/usr/bin/env bash
# Draws the pictures of Documentation/registration.md, where the three pipelines have been run.
set -euo pipefail

# outline PICTURE STEPS...: the borders of the labels that STEPS give on @view, over a slice.
outline() {
    voxpipe run read fixed.nii ! crop index=14,12,32 size=92,112,1 \
        ! resample size=184,224,1 interpolation=nearest ! expr 'round(a / 32) * 8' name=view \
        ! "${@:2}" ! expr 'a == 1 ? 2 : a' name=labels ! dilate radius=1 shape=cross name=grown \
        ! expr 'a > b ? 0 : c' b=@labels c=@view name=others \
        ! @grown ! expr 'a > b ? 255 : c' b=@labels c=@view \
        ! compose with=@others,@others ! write "$1" type=u8
}

carry=(read labels.nii ! resample like=@view interpolation=nearest)
outline start.png "${carry[@]}"
outline rigid.png "${carry[@]}" transform=rigid.tfm
outline affine.png "${carry[@]}" transform=affine.tfm
outline demons.png read field.nii name=field ! "${carry[@]}" field=@field
outline ventricles.png read ventricles.nii ! resample like=@view ! threshold lower=0.5
voxpipe run read moving.nii ! preview moving.png ! read fixed.nii ! preview fixed.png
